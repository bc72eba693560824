"""`tmgrade gold`: authoring gold systems."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from tmgrade import bundled
from tmgrade.cli import gold_import, gold_server
from tmgrade.cli.output import printable, warn
from tmgrade.errors import TmgradeError, UnavailableError
from tmgrade.text.phrasing import plural

app = Typer(no_args_is_help=True, help="Check, draw, import and upload gold systems.")

_WHERE = "A system's folder or inventory.json, or a folder of systems."


@app.command()
def check(
    paths: Annotated[
        list[Path] | None, Argument(envvar="TMGRADE_GOLD", help=f"{_WHERE} By default, the bundled gold.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on notes too.")] = False,
) -> None:
    """Check inventories, label contracts and diagrams. Exits 1 if any is unfit to use."""
    from tmgrade.gold import authoring

    verdicts = [authoring.check(source) for source in authoring.sources(paths or [bundled.GOLD_DIR])]
    for verdict in verdicts:
        for line in [*verdict.errors, *(f"{note} (note)" for note in verdict.notes)]:
            print(printable(line))
    errors, notes = sum(len(each.errors) for each in verdicts), sum(len(each.notes) for each in verdicts)
    print(f"Checked {plural(len(verdicts), 'system')}: {plural(errors, 'error')}, {plural(notes, 'note')}.")
    raise Exit(1 if errors or (strict and notes) else 0)


@app.command()
def render(paths: Annotated[list[Path], Argument(help=_WHERE)]) -> None:
    """Write diagram.mmd, diagram.svg and diagram.png beside each inventory."""
    from tmgrade.gold import authoring

    failed = False
    for source in authoring.sources(paths):
        try:
            for line in authoring.write_diagrams(source):
                print(printable(line))
        except UnavailableError:
            raise  # no other system would fare better
        except TmgradeError as error:
            failed = True
            warn(f"error: {error.detail}")
    raise Exit(2 if failed else 0)


app.command("import")(gold_import.import_file)
app.command()(gold_server.upload)
app.command()(gold_server.retire)
