"""What a run was computed with. Nothing here names a user or a machine."""

import platform
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

from lmtl import __version__
from lmtl.experiments.execute.data_digests import library_versions


def packages() -> dict[str, str]:
    return {"lmtl": __version__, "python": platform.python_version(), **library_versions()}


def hardware() -> dict[str, str]:
    processor = platform.processor()
    with suppress(OSError, IndexError):  # on Linux, Python's own answer is empty
        processor = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].splitlines()[0]
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": processor,
        "cores": str(joblib.cpu_count()),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
    }
