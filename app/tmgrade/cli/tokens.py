"""`tmgrade token`. These work on the database, so that a lost admin token can be replaced."""

from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from tmgrade.cli.options import Db, split
from tmgrade.cli.output import show_section, warn
from tmgrade.cli.serve import settings_with
from tmgrade.runs.render.outline import Section

if TYPE_CHECKING:
    from tmgrade.server.store.database import Database

app = Typer(no_args_is_help=True, help="Manage access tokens. Once one exists, the service needs them.")


@app.command()
def create(
    name: Annotated[str, Argument(help="Who or what holds it. Recorded with whatever it uploads.")],
    scope: Annotated[list[str], Option(help="read, submit, review, judge or admin; one or several.")],
    reviewer_id: Annotated[
        str | None, Option(help="The id that a review token writes under. By default, NAME.")
    ] = None,
    judge: Annotated[
        str | None, Option(help="Bind a judge token to this name, which then no other token may write.")
    ] = None,
    db: Db = None,
) -> None:
    """Make a token and print it, this once."""
    from tmgrade.server.service.access import create_token

    scopes = split(scope) or []
    with closing(_open(db, create=True)) as database:
        reviewer_id = reviewer_id or (name if "review" in scopes else None)
        print(create_token(database, name, scopes, reviewer_id, judge))
    warn(f"Made the token {name} in {database}. It cannot be shown again.")


@app.command("list")
def list_(db: Db = None) -> None:
    """List the tokens, without their secrets."""
    from tmgrade.server.service.access import list_tokens

    with closing(_open(db)) as database:
        rows = [
            (
                each.id,
                each.name,
                each.scopes,
                each.reviewer_id or "",
                each.judge or "",
                _day(each.created_at),
                _day(each.revoked_at),
            )
            for each in list_tokens(database)
        ]
    show_section(Section("Tokens", rows, ("id", "name", "scopes", "reviewer", "judge", "created", "revoked")))


@app.command()
def revoke(token: Annotated[str, Argument(help="The token's id or name.")], db: Db = None) -> None:
    """Revoke a token, at once and on every replica."""
    from tmgrade.server.service.access import revoke_token

    with closing(_open(db)) as database:
        revoke_token(database, token)
    print(f"Revoked {token}.")


def _day(moment: datetime | None) -> str:
    return moment.date().isoformat() if moment else ""


def _open(db: str | None, *, create: bool = False) -> "Database":
    from tmgrade.server.store.opening import open_database

    return open_database(settings_with(db=db).db, create=create)
