"""Describes this interpreter to covhound."""

import json
import os
import sys
import sysconfig


def coverage_version() -> "str | None":
    try:
        import coverage
    except ImportError:
        return None
    return getattr(coverage, "__version__", None)


library = (sysconfig.get_path("stdlib"), os.path.join(sysconfig.get_path("platstdlib"), "lib-dynload"))
facts = {
    "program": sys.executable,
    "version": sys.version_info[:2],
    "import_path": [path for path in sys.path if os.path.isdir(path) and path not in (os.getcwd(), *library)],
    "coverage": coverage_version(),
}
json.dump(facts, sys.stdout)
