import os
import site
import subprocess
import sys

from uv import find_uv_bin

from tests.support import ROOT


def test_the_wheel_builds_a_report_away_from_the_checkout(tmp_path):
    uv, target = find_uv_bin(), tmp_path / "installed"
    subprocess.run([uv, "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run(
        [uv, "pip", "install", "--no-deps", "--python", sys.executable, "--target", target, wheel], check=True
    )
    # With -S no .pth file is read, so the dependencies are found and the checkout is not.
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}
    arguments = [sys.executable, "-S", "-m", "reportgen", "build", ROOT / "configs" / "tumours.yaml", "-o", "out"]
    subprocess.run(arguments, cwd=tmp_path, env=env, check=True)
    assert "Tumour screening" in (tmp_path / "out" / "report.html").read_text("utf-8")
