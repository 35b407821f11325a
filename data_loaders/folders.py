"""Where lmtl keeps what it downloads and what it computes. Neither call makes the folder."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def data_folder() -> Path:
    """The datasets' files, which colleagues may share and which may be read-only."""
    return _from_environment("LMTL_DATA", user_cache_path("lmtl") / "data")


def cache_folder() -> Path:
    """This user's results that can be computed again. It is safe to delete."""
    return _from_environment("LMTL_CACHE", user_cache_path("lmtl") / "cache")


def _from_environment(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
