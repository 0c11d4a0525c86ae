"""Starts one part of the runtime: `launch.py PART ARGUMENT...`."""

import importlib
import sys

if __name__ == "__main__":
    importlib.import_module("covhound_runtime." + sys.argv.pop(1)).main()
