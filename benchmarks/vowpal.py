"""Prints the CPU seconds of one pass of Vowpal Wabbit over a file's examples, from its cache.

It has no wheel for Python 3.15, so `make bench` runs this file in a Python 3.14 of its own.
"""

import sys
import time

from vowpalwabbit import Workspace

SETTINGS = "--quiet --sgd --loss_function hinge -b 22 -q tf --ignore_linear f"


def seconds(*source: str) -> float:
    start = time.process_time()
    workspace = Workspace(arg_list=[*SETTINGS.split(), "--cache_file", f"{path}.cache", *source])
    workspace.run_parser()
    n_learned = workspace.get_weighted_examples()
    workspace.finish()
    assert n_learned == int(n_rows)
    return time.process_time() - start


if __name__ == "__main__":
    path, n_rows = sys.argv[1:]
    seconds("--data", path)
    print(sorted(seconds() for _ in range(7))[3])
