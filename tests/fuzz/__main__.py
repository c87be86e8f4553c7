"""Runs every fuzzer in turn, each in a process of its own: python -m tests.fuzz SECONDS"""

import subprocess
import sys

FUZZERS = ("text", "loader", "tables", "mail", "dates")

if __name__ == "__main__":
    statuses = []
    for name in FUZZERS:
        print(f"{name}:", flush=True)
        statuses.append(subprocess.call([sys.executable, "-m", f"tests.fuzz.{name}", *sys.argv[1:]]))
    sys.exit(any(statuses))
