import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already run side by side
os.environ.pop("SOURCE_DATE_EPOCH", None)
