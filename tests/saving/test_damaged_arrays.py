"""A valid zip with one wrong array must never reach compiled code that trusts it.

Run as a program, this tries one model's arrays, so that a crash or a hang fails a test.
"""

import io
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import lmtl

SAMPLES = Path(__file__).parents[1] / "stored/format-1/learners"
DAMAGES = [np.zeros_like, lambda a: a[:-1], lambda a: a - 9, lambda a: a + 2**30, np.flip]
#: Between them, they hold every family's compiled state.
GROUPS = [
    ["lilelopam", "tree", "ella", "supervised-partition", "auto", "mtlc0", "kang"],
    ["ookla-sum", "osmtl", "projectron", "rbp", "forgetron", "two-stage-ookla", "aligned-pa"],
]


def damaged_copies(path):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name in list(members)[1:]:
        array = np.load(io.BytesIO(members[name]))
        is_index = array.dtype.kind == "i" and array.dtype.itemsize >= 4
        for damage in DAMAGES[: (5 if is_index else 2) * bool(array.ndim)]:
            np.save(changed := io.BytesIO(), damage(array))
            with ZipFile(path, "w") as archive:
                for each, content in (members | {name: changed.getvalue()}).items():
                    archive.writestr(each, content)
            yield


def count_refusals(name):
    model, then = lmtl.load_with_extras(SAMPLES / f"{name}.lmtl")
    lmtl.save(model, path := Path(f"{name}.lmtl"))
    n_refused = 0
    for _ in damaged_copies(path):
        n_refused += 1
        with suppress(lmtl.InputError):
            model = lmtl.load(path)
            model.predict(then["X"], then["tasks"])
            if hasattr(model, "partial_fit"):
                model.partial_fit(then["X"], then["y"], np.arange(len(then["y"])) % 5)
            n_refused -= 1
    return n_refused


@pytest.mark.parametrize("names", GROUPS)
def test_a_wrong_array_is_refused_or_harmless(names, tmp_path):
    command = [sys.executable, __file__, *names]
    counts = subprocess.check_output(command, cwd=tmp_path, timeout=300).split()
    assert len(counts) == len(names)
    assert min(map(int, counts)) > 2


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:]:
        print(count_refusals(name))
