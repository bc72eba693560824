"""`tmgrade gold`: authoring gold systems."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from tmgrade.cli import gold_import, gold_server, gold_suggest
from tmgrade.cli.output import printable, warn
from tmgrade.core.errors import TmgradeError, UnavailableError
from tmgrade.core.text.phrasing import plural
from tmgrade.gold.loading import gold_roots

app = Typer(no_args_is_help=True, help="Check, draw, import and upload gold systems.")

_WHERE = "A system's folder or inventory.json, or a folder of systems."


@app.command()
def check(
    paths: Annotated[
        list[Path] | None, Argument(envvar="TMGRADE_GOLD", help=f"{_WHERE} By default, the bundled gold.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on notes too.")] = False,
    fix: Annotated[
        bool, Option("--fix", help="First set each flow's crosses_boundary to what its arrow shows.")
    ] = False,
) -> None:
    """Check inventories, known threats, label contracts and tasks. Exits 1 if any is unfit to use."""
    from tmgrade.gold import authoring

    sources = authoring.sources(gold_roots(paths))
    for source in sources if fix else ():
        for line in authoring.fix_crossings(source):
            print(printable(f"{line} (fixed)"))
    checks = [authoring.check(source) for source in sources]
    for checked in checks:
        for line in [*checked.errors, *(f"{note} (note)" for note in checked.notes)]:
            print(printable(line))
    errors, notes = sum(len(each.errors) for each in checks), sum(len(each.notes) for each in checks)
    print(f"Checked {plural(len(checks), 'system')}: {plural(errors, 'error')}, {plural(notes, 'note')}.")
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
app.command()(gold_suggest.suggest)
app.command()(gold_server.upload)
app.command()(gold_server.retire)
