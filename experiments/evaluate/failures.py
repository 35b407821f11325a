"""One line for an exception that a learner raised."""

import traceback
from pathlib import Path

from lmtl.errors import InputError
from lmtl.experiments.execute.code_digests import is_installed


def describe_failure(error: BaseException) -> str:
    """With the last line of the user's own code that it passed through, if there is one."""
    text = " ".join(str(error).split())
    if isinstance(error, InputError):
        return text
    where = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        path, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "")
        is_users = path.endswith(".py") and module.split(".")[0] != "lmtl"
        if is_users and not is_installed(path):
            where = f" ({Path(path).name}, line {line})"
    return f"{type(error).__name__}: {text}{where}"
