"""Doing what a guide says, so that a test can check it and `draw_pictures.py` can show it.

A block of YAML or Python is saved under the name in its first line. Each line of a shell block is run, and must exit
with 0 unless its comment says otherwise. Each line of a text block must be in what the last command printed.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

GUIDES = Path(__file__).parent / "guides"
_BLOCK = re.compile(r"(?s)```(\w*)\n(.*?)```")


def follow(guide, folder):
    """Follow the guide of that name in an empty folder, and give how many commands it has."""
    shutil.copy(GUIDES / "practice.py", folder)
    printed = []
    for language, block in _BLOCK.findall((GUIDES / f"{guide}.md").read_text("utf-8")):
        lines = block.splitlines()
        if language in ("yaml", "python"):
            (folder / lines[0].removeprefix("# ")).write_text(block, "utf-8")
        elif language == "sh":
            printed += [_run(line, folder) for line in lines]
        elif language == "text":
            for line in lines:
                assert " ".join(line.split()) in " ".join(printed[-1].split()), f"{line}\nis not in\n{printed[-1]}"
    return len(printed)


def _run(command, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
    stated = re.search(r"# .*exits with (\d)", command)
    assert done.returncode == (int(stated[1]) if stated else 0), f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr
