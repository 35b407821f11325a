"""How the time and memory of a fit grow when rows, tasks or features are multiplied by ten."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from lmtl import make_learner
from lmtl.arrays import BoolArray, IndexArray, Matrix
from lmtl.data_loaders.tf_idf import LogTfIdf

type Data = tuple[Matrix, BoolArray, IndexArray]

#: Factors on each task's rows, on the tasks and on the features.
GROWTH = {"10× rows": (10, 1, 1), "10× tasks": (1, 10, 1), "10× features": (1, 1, 10)}
WORDS_PER_POST = 100
LEAST_SECONDS = 0.2
#: Less than this is lost in the memory that a process holds spare.
LEAST_BYTES = 1e6


def numbers(n_rows: int, n_features: int, rng: np.random.Generator) -> Matrix:
    return rng.normal(size=(n_rows, n_features))


def text(n_rows: int, n_features: int, rng: np.random.Generator) -> Matrix:
    """Log-tf-idf of words that follow Zipf's law, less the ten commonest."""
    words = (10 * (1 + n_features / 10) ** rng.random(n_rows * WORDS_PER_POST)).astype(int) - 10
    rows = np.arange(n_rows).repeat(WORDS_PER_POST)
    counts = sparse.csr_array((np.ones(len(words)), (rows, words)), (n_rows, n_features))
    return LogTfIdf().fit(counts).transform(counts)


#: Inputs; rows a task, tasks and features near those of landmine and of newsgroups; learners.
WORKLOADS = (
    (
        numbers,
        (160, 30, 10),
        "mtlf mtlc0 ccmtl kang ella lilelopam ookla-sum budget-ookla independent pooled auto",
    ),
    (text, (100, 20, 60_000), "ookla-sum independent auto"),
)


def draw(inputs: Callable[..., Matrix], rows_per_task: int, n_tasks: int, n_features: int) -> Data:
    """Three groups of linear tasks, with noise."""
    rng, rows = np.random.default_rng(0), np.arange(rows_per_task * n_tasks)
    X, tasks = inputs(len(rows), n_features, rng), rows % n_tasks
    scores = (X @ rng.normal(size=(n_features, 3)))[rows, tasks % 3]
    return X, scores + rng.normal(size=len(rows)) * scores.std() / 2 > 0, tasks


def peak_bytes() -> int:
    """The system's count, as tracemalloc misses what compiled code allocates."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def measure(name: str, inputs: Callable[..., Matrix], path: Path) -> tuple[float, float]:
    """In a fresh process: a fit's CPU seconds, and the bytes that it and its data add."""
    with threadpool_limits(1):
        make_learner(name).fit(*draw(inputs, 20, 3, 10))  # pays for imports
        before = peak_bytes()
        fit = partial(make_learner(name).fit, *joblib.load(path))
        start = time.process_time()
        fit()
        added, n_fits = peak_bytes() - before, 1
        while (seconds := time.process_time() - start) < LEAST_SECONDS:
            fit()
            n_fits += 1
    return seconds / n_fits, max(added, LEAST_BYTES)


def cells(results: list[tuple[float, float]]) -> Iterator[str]:
    (first_seconds, first_bytes), *others = results
    yield f"{first_seconds:.3g} s, {first_bytes / 1e6:.0f} MB"
    for seconds, n_bytes in others:
        yield (
            f"{seconds:.3g} s ({seconds / first_seconds:.1f}×), "
            f"{n_bytes / 1e6:.0f} MB ({n_bytes / first_bytes:.1f}×)"
        )


def main() -> None:
    print(f"| Learner | Tasks × rows × features | Papers' size | {' | '.join(GROWTH)} |")
    print("|---|---|" + "---:|" * (1 + len(GROWTH)))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["lmtl.learners.base", "sklearn.linear_model"])
    with TemporaryDirectory() as folder, context.Pool(1, maxtasksperchild=1) as pool:
        for inputs, size, names in WORKLOADS:
            paths = []
            for number, factors in enumerate([(1, 1, 1), *GROWTH.values()]):
                paths.append(Path(folder, str(number)))
                joblib.dump(draw(inputs, *np.multiply(size, factors)), paths[-1])
            shape = f"{size[1]} × {size[0]} × {size[2]:,}, {inputs.__name__}"
            for name in names.split():
                results = [pool.apply(measure, (name, inputs, path)) for path in paths]
                print(f"| `{name}` | {shape} | {' | '.join(cells(results))} |", flush=True)


if __name__ == "__main__":
    main()
