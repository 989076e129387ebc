"""Runs the desktop jobs: python -m benchmarks.jobs [NAME...] [--verbose] [server flags]

Besides what .ci/run installs, they need thunar, featherpad and libreoffice-{writer,calc,gtk3}.
"""

from __future__ import annotations

import argparse
import asyncio
import tempfile
from pathlib import Path

from benchmarks.jobs.catalogue import JOBS
from benchmarks.jobs.driver import run_job

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", choices=[[], *(job.__name__ for job in JOBS)], metavar="NAME")
parser.add_argument("--verbose", action="store_true", help="print every call and its reply")
arguments, flags = parser.parse_known_args()
failures = 0
for job in (job for job in JOBS if job.__name__ in (arguments.names or [job.__name__])):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        outcome = asyncio.run(run_job(job, Path(home), flags))
    failures += outcome.failure is not None
    cost = f"{len(outcome.transcript):2} calls {outcome.seconds:5.1f} s {outcome.tokens:5} tokens"
    print(
        f"{job.__name__:24}{cost}  {'FAILED: ' + outcome.failure if outcome.failure else 'passed'}",
        flush=True,
    )
    if arguments.verbose:
        print(*(f"    {line}" for line in outcome.transcript), sep="\n", flush=True)
raise SystemExit(failures > 0)
