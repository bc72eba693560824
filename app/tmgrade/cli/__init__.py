"""The `tmgrade` command. A command imports what is heavy only when it runs."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from tmgrade.cli import (
    compare,
    gate,
    gold,
    grade,
    judge,
    model,
    read,
    retest,
    rules,
    run,
    runs,
    serve,
    sheets,
    submit,
    tokens,
)
from tmgrade.cli.output import warn
from tmgrade.errors import TmgradeError
from tmgrade.runtime.tuning import tune_for_grading
from tmgrade.version import VERSION

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve.serve)
app.command()(grade.grade)
app.command()(read.read)
app.command()(run.run)
app.command()(submit.submit)
app.command()(judge.judge)
app.command()(judge.score_judge)
app.command()(sheets.sheets)
app.command()(compare.compare)
app.command()(gate.gate)
app.command()(rules.rules)
app.command()(runs.seal)
app.command()(runs.regrade)
app.command()(runs.delete)
app.command()(serve.backup)
app.add_typer(gold.app, name="gold")
app.add_typer(model.app, name="model")
app.add_typer(retest.app, name="retest")
app.add_typer(tokens.app, name="token")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tmgrade {VERSION}")
        raise typer.Exit


@app.callback()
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
    try:
        app()
    except TmgradeError as error:
        warn(f"error: {error.detail}")
    except OSError as error:
        warn(f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error}.")
    except Exception:
        sys.excepthook(*sys.exc_info())  # Python's own status, 1, would read as a verdict
    sys.exit(2)
