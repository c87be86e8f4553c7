"""Runs a fuzzer's cases. Each is made from its seed alone, so the seed is enough to repeat it."""

import argparse
import sys
import time
import traceback
from collections import Counter
from random import Random


def run(case, seconds, first=0, trace=False):
    """Print each distinct failure once, and return how often each outcome came."""
    outcomes, failures, seed = Counter(), set(), first
    end = time.monotonic() + seconds
    while seed == first or time.monotonic() < end:
        if trace:
            print(seed, flush=True)
        try:
            outcomes[case(Random(seed))] += 1
        except Exception as error:
            outcomes["failed"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (type(error), frame.filename, frame.lineno)) not in failures:
                failures.add(place)
                print(f"Seed {seed}:", traceback.format_exc(), file=sys.stderr, flush=True)
        seed += 1
    return outcomes


def main(case, description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("seconds", type=float, help="how long to run; 0 runs one case")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first case")
    parser.add_argument("--trace", action="store_true", help="print each seed, to find one that crashes")
    options, start = parser.parse_args(), time.monotonic()
    outcomes = run(case, **vars(options))
    print(f"{outcomes.total():,} cases in {time.monotonic() - start:.0f} s: {dict(outcomes)}")
    sys.exit(outcomes["failed"] > 0)
