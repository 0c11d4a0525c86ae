"""Runs pytest inside the confinement. The first argument names the suite's early imports, and the rest are pytest's."""

import contextlib
import importlib
import os
import runpy
import signal
import sys

# As in covhound_runtime/world.py, this keeps NumPy within the limit on memory.
os.putenv("OPENBLAS_NUM_THREADS", "1")

# These try something that the confinement blocks, and do without it. From then on, such an attempt ends the run.
signal.signal(signal.SIGSYS, signal.SIG_IGN)
for name in sys.argv.pop(1).split():
    # If one is missing, the tests that need it fail and say so.
    with contextlib.suppress(ImportError):
        importlib.import_module(name)
signal.signal(signal.SIGSYS, signal.SIG_DFL)

runpy.run_module("pytest", run_name="__main__", alter_sys=True)
