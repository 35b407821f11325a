"""The lmtl command. Commands import the library lazily, so that help is instant."""

import sys

import click

from lmtl import InputError, __version__
from lmtl.terminal_text import printable
from lmtl_cli.check import check
from lmtl_cli.compare import compare
from lmtl_cli.explain import explain
from lmtl_cli.fetch import fetch
from lmtl_cli.fit import fit
from lmtl_cli.list import list_names
from lmtl_cli.plot import plot
from lmtl_cli.predict import predict
from lmtl_cli.publish import publish
from lmtl_cli.run import run
from lmtl_cli.tune import tune

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


@click.group(
    commands=[list_names, fetch, run, tune, plot, compare, fit, predict, explain, check, publish],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="lmtl")
def lmtl() -> None:
    """Lifelong multitask learning: reproduce published tables, compare learners, and see
    whether sharing between tasks helps on your data.

    \b
      lmtl run table-4.1
      lmtl run --data scores.csv --task school --target score
    """


def main() -> None:
    """Each error that a user can fix is one line, with no traceback."""
    try:
        sys.exit(lmtl.main(standalone_mode=False, prog_name="lmtl"))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(BAD_INPUT)
    except click.ClickException as error:
        _fail(" ".join(error.format_message().split()), error.exit_code)
    except InputError as error:
        _fail(str(error), BAD_INPUT)
    except click.Abort, KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except MemoryError as error:
        _fail(f"out of memory. {error}", FAILED)
    except OSError as error:
        _fail(str(error), FAILED)


def _fail(message: str, code: int) -> None:
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(code)
