"""Each command's wall-clock time and peak memory, on small and large files."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

#: Rows, tasks and columns.
SIZES = ((100, 2, 10), (10_000, 40, 20), (100_000, 1_000, 10), (1_000_000, 1_000, 10))
READ = "--task site --target y --learner lilelopam"
COMMANDS = {
    "`fit`, CSV": f"fit --data data.csv {READ} --model model.lmtl --force",
    "`fit`, Parquet": f"fit --data data.parquet {READ} --model model.lmtl --force",
    "`predict`": "predict --data data.csv --model model.lmtl --out predictions.csv",
    "`fit --update`": "fit --data data.csv --model model.lmtl --update",
    "`tune`": f"tune --data data.csv {READ} -j 1 --out out",
    "`run`, 10 splits": f"run --data data.csv {READ} -j 1 --out out --params out/params.toml",
    "`plot`": "plot out",
}


def write_files(n_rows: int, n_tasks: int, n_columns: int, folder: str) -> None:
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(n_rows, n_columns)), np.arange(n_rows) % n_tasks
    weights = rng.normal(size=n_columns) + rng.normal(size=(n_tasks, n_columns)) / 2
    scores = np.sum(X * weights[tasks], axis=1) + 2 * rng.normal(size=n_rows)
    frame = pd.DataFrame(X.round(4)).add_prefix("x")
    frame = frame.assign(
        site=[f"site {task}" for task in tasks], y=np.where(scores > 0, "yes", "no")
    )
    frame.to_csv(f"{folder}/data.csv", index=False)
    frame.to_parquet(f"{folder}/data.parquet")


def measure(line: str, folder: str) -> str:
    # A child's peak starts at its parent's, so a small process must stand between.
    counting = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
        "capture_output=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", counting, sys.executable, "-m", "lmtl_cli", *line.split()]
    start = time.perf_counter()
    peak = int(
        subprocess.check_output(command, cwd=folder, env=os.environ | {"LMTL_CACHE": folder})
    )
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return f"{time.perf_counter() - start:.1f} s, {megabytes:,.0f} MB"


def main() -> None:
    print(f"| Rows × tasks × columns | {' | '.join(COMMANDS)} |\n|---|" + "---:|" * len(COMMANDS))
    for size in SIZES:
        with TemporaryDirectory() as folder:
            write_files(*size, folder)
            cells = [measure(line, folder) for line in COMMANDS.values()]
        print(f"| {' × '.join(f'{n:,}' for n in size)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
