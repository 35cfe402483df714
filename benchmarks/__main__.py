import argparse
import importlib
import os
import platform
import traceback
from pathlib import Path

from benchmarks import common

NAMES = [
    "automl", "features", "serving", "commands", "scaling", "cores", "thesis", "obvious",
    "quality", "champion", "best", "guided", "cuts", "classifiers", "policy",
    "labelling", "service", "processors", "slimming",
]  # fmt: skip

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(NAMES)}")
parser.add_argument("--data", type=Path, default=common.DATA, help="the research corpora")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"unknown benchmark {unknown.pop()!r}; use one of {', '.join(NAMES)}")
if not arguments.data.is_dir():
    parser.error(f"the corpora are not in {arguments.data}; see docs/benchmarks.md")

common.DATA = arguments.data.resolve()
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
failed = []
with common.scratch():
    for name in arguments.names or NAMES:
        print(f"\n## {name}", flush=True)
        try:
            importlib.import_module(f"benchmarks.{name}").main()
        except Exception:  # The others take hours, so they go on.
            traceback.print_exc()
            failed.append(name)
if failed:
    raise SystemExit(f"Failed: {', '.join(failed)}")
