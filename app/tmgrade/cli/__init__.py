"""The `tmgrade` command. A command imports what is heavy only when it runs."""

import atexit
import gc
import io
import os
import sys
from pkgutil import resolve_name
from typing import Annotated, NoReturn

import typer

from tmgrade.cli.output import warn
from tmgrade.core.errors import TmgradeError
from tmgrade.core.version import VERSION
from tmgrade.server.tuning import tune_for_grading

# Each command or group of commands, by its module here and its name there.
_COMMANDS = {
    "serve": "serve:serve",
    "grade": "grade:grade",
    "read": "read:read",
    "run": "run:run",
    "submit": "submit:submit",
    "judge": "judge:judge",
    "score-judge": "judge:score_judge",
    "sheets": "sheets:sheets",
    "compare": "compare:compare",
    "gate": "gate:gate",
    "rules": "rules:rules",
    "seal": "runs:seal",
    "regrade": "runs:regrade",
    "delete": "runs:delete",
    "backup": "serve:backup",
    "gold": "gold:app",
    "model": "model:app",
    "retest": "retest:app",
    "token": "tokens:app",
}


def application(wanted: str = "") -> typer.Typer:
    """With the name of a command, only that one is loaded."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        command = resolve_name(f"{__name__}.{_COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tmgrade {VERSION}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Grade threat models written by AI pipelines.

    Exit status: 0 fine; 1 something is invalid, missing or unmet, or a gate failed; 2 could not do the job.
    """


def main() -> None:
    # Nothing here multiplies matrices, and each BLAS thread reserves memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for Pydantic plugins reads every installed package's metadata.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    tune_for_grading()
    atexit.register(gc.freeze)  # or leaving takes a last pass over every object
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    run_command(sys.argv[1:])


def run_command(words: list[str]) -> NoReturn:
    """Run one command line, print any error, and exit with the command's status."""
    try:
        application("".join(words[:1]))(words, prog_name="tmgrade")
    except TmgradeError as error:
        warn(f"error: {error.detail}")
    except OSError as error:
        warn(f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error}.")
    except Exception:
        sys.excepthook(*sys.exc_info())  # Python's own status, 1, would read as a verdict
    sys.exit(2)
