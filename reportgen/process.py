"""Settings that make a build faster. They hold for the whole process, so only the command line applies them."""

import gc
import os
import sys

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def tune() -> None:
    # A build makes many small objects and no cycles worth finding, and its matrices are too small for threads.
    gc.set_threshold(200_000, 50, 50)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic would search every installed package for plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # A thread between two NumPy calls should not wait long for one that runs Python.
    sys.setswitchinterval(0.0005)
    if sys.platform == "linux":
        _reuse_memory()


def _reuse_memory() -> None:
    """Have what one run frees serve the next, since fresh pages cost more than most of the arithmetic on them."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, 2**30)
