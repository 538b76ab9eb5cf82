"""Two runs on Spark beside the default engine: in local mode, and on a standalone cluster of two workers on loopback."""

import argparse
import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pyspark

import reportgen
from benchmarks import shapes
from benchmarks.processes import build, files, measured, once
from benchmarks.tables import print_table


@contextlib.contextmanager
def cluster(folder):
    """The master's address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"spark://127.0.0.1:{port}"
    start = Path(pyspark.__file__).parent / "bin" / "spark-class"
    roles = [["master.Master", "--port", str(port)]]
    roles += [
        ["worker.Worker", address, "--cores", "1", "--memory", "8g", "--work-dir", folder / f"worker{n}"] for n in "12"
    ]
    with contextlib.ExitStack() as stack:
        for role, *options in roles:
            command = [start, f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1", "--webui-port", "0", *options]
            daemon = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(daemon.terminate)
            time.sleep(5)
        yield address


def compared(rows):
    with files(shapes.plain, rows, 2, "parquet") as folder:
        (local,) = measured(build(folder, "-o", folder / "local"))
        os.environ.pop("PYSPARK_SUBMIT_ARGS", None)
        local_mode = once(build(folder, "-o", folder / "spark", "--engine", "spark"))
        with cluster(folder) as address:
            submit = f"--master {address} --driver-memory 1g --executor-memory 7g --conf spark.ui.enabled=false"
            os.environ["PYSPARK_SUBMIT_ARGS"] = f"{submit} pyspark-shell"
            spark = once(build(folder, "-o", folder / "spark", "--engine", "spark"))
        logs = [log.read_text() for log in folder.glob("worker*/app-*/*/stderr")]
        pairs = zip(*(reportgen.load(folder / name).metrics for name in ("local", "spark")), strict=True)
        gap = max(abs(a.value - b.value) / max(abs(a.value), 1) for a, b in pairs)
    tasks = " + ".join(str(log.count("Finished task")) for log in logs)
    in_local_mode = f"{local_mode.seconds:.1f} s (× {local_mode.seconds / local.seconds:.1f})"
    return [f"2 × {rows:,}", local, in_local_mode, spark, tasks, f"{gap:.0e}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000, 50_000_000])
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    header = ["Runs × rows", "Default engine", "Local mode", "Cluster", "Tasks per worker", "Largest gap in a metric"]
    print_table(header, map(compared, parser.parse_args().rows))
