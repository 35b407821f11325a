"""What becomes of an exception that the user's code raised: one line, or under --debug, itself."""

import multiprocessing
import traceback
from contextvars import ContextVar
from pathlib import Path

from lmtl.errors import InputError
from lmtl.experiments.execute.code_digests import is_installed

IS_DEBUGGING = ContextVar("is_debugging", default=False)


def describe_failure(error: BaseException) -> str:
    """With the last line of the user's own code that it passed through, if there is one.

    Every failure that a run survives comes here, so this is where debugging raises it instead.
    """
    is_quit = is_debugger_s_quit(error)
    if IS_DEBUGGING.get() or (is_quit and multiprocessing.parent_process() is None):
        raise error
    if is_quit:
        return "it reached a breakpoint in a worker process; pass --debug"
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


def is_debugger_s_quit(error: BaseException) -> bool:
    """pdb quits by SystemExit or BdbQuit, as it was started; other debuggers build on bdb."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return any(frame.f_globals.get("__name__") in ("pdb", "bdb") for frame in frames[-1:])
