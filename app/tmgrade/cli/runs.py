"""Commands that manage a server's runs."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option, confirm

from tmgrade.cli.options import Token, Url, connect
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.numbers import number

Run = Annotated[str, Argument(help="The run's name on the server.")]


class Against(StrEnum):
    PINNED = "pinned"
    CURRENT = "current"


def seal(run: Run, url: Url = None, token: Token = None) -> None:
    """Close a run to predictions. Reviews still come in."""
    with connect(url, token) as client:
        client.seal(run)
    print(f"Sealed {run}.")


def regrade(
    runs: Annotated[list[str] | None, Argument(help="The runs' names on the server.")] = None,
    every: Annotated[bool, Option("--all", help="Regrade every run.")] = False,
    gold: Annotated[
        Against, Option(help="The run's own gold and catalog, or the server's.")
    ] = Against.PINNED,
    url: Url = None,
    token: Token = None,
) -> None:
    """Grade runs again under the server's release. Their earlier reports are kept."""
    if bool(runs) == every:
        raise TmgradeError("Name the runs to regrade, or give --all.")
    with connect(url, token) as client:
        for run in runs or [each.run for each in client.runs()]:
            before, after = client.report(run), client.regrade(run, gold=gold.value)
            moved = [
                f"{name} {number(before.metrics[name].value)} to {number(metric.value)}"
                for name, metric in after.metrics.items()
                if metric.value != before.metrics[name].value
            ]
            print(f"Regraded {run}: {'; '.join(moved) or 'no metric changed'}.")


def delete(
    run: Run,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    url: Url = None,
    token: Token = None,
) -> None:
    """Delete a run with its predictions and reviews."""
    if not yes:
        confirm(f"Delete {run} with its predictions and reviews?", abort=True)
    with connect(url, token) as client:
        client.delete(run)
    print(f"Deleted {run}.")
