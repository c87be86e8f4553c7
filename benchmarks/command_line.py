"""Compares the CPU time of `docclust cluster` on a CSV file between this checkout and another.

    python -m benchmarks.command_line OTHER/src --corpora FOLDER

The other checkout must have its kernels built in place. Each run is a new process, so imports count.
"""

import argparse
import csv
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import Corpora


def cpu_seconds(source, arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"PYTHONPATH": str(source), "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(
        [sys.executable, "-m", "docclust", *arguments], env=environment, check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the src folder of the other checkout")
    parser.add_argument("--corpora", help="a folder of corpora; without it, made-up text stands in")
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    sources = {"this": Path(__file__).parents[1] / "src", "other": args.other.resolve()}
    texts, labels = Corpora(args.corpora).load("20ng")
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/in.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("group", "text"), *zip(labels, texts, strict=True)])
        command = ["cluster", f"{folder}/in.csv", "-k", "20", "--threads", "1"]
        for job, arguments in {
            "cluster": command,
            "cluster -o": [*command, "-o", f"{folder}/out.csv"],
        }.items():
            # The two sides take turns, so that both meet the same load.
            runs = [[cpu_seconds(source, arguments) for source in sources.values()] for _ in range(args.runs)]
            this, other = map(statistics.median, zip(*runs, strict=True))
            print(f"{job}: this {this:.2f} s, other {other:.2f} s, ratio {this / other:.2f}")


if __name__ == "__main__":
    main()
