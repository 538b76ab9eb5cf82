import gc
import os
import sys

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already run side by side
os.environ.pop("SOURCE_DATE_EPOCH", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or else each command that a test starts compiles every library again


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as slow every test that starts Spark, a browser, or the server of a store or a database."""
    # Playwright cannot make Firefox print, turn scripts off or change its colours.
    items[:] = [item for item in items if not ("firefox" in item.name and item.get_closest_marker("chromium_only"))]
    for item in items:
        groups = {mark.args[0] for mark in item.iter_markers("xdist_group")}
        if groups & {"spark", "postgresql"} or {"browser", "bucket"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """The tests import dozens of large libraries, which the collector would otherwise walk again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from tests.support import ROOT, needs  # it imports NumPy, which reads the setting above

    needs("java")
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executorEnv.PYTHONPATH": str(ROOT),  # for a task that a test declares
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session", params=["chromium", "firefox-esr"])
def browser(request):
    """Every test shares it, since one process can run only one Playwright."""
    from benchmarks.browser import either
    from tests.support import needs

    needs(request.param)
    with either(request.param) as launched:
        yield launched
