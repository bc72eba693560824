"""Commands that work on the service's own machine."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ValidationError
from typer import Argument, Option

from tmgrade.cli.options import CatalogDir, Db, GoldDir
from tmgrade.core.errors import TmgradeError

if TYPE_CHECKING:
    from tmgrade.server.settings import Settings


def serve(
    host: Annotated[str | None, Option(envvar="TMGRADE_HOST", help="By default, 127.0.0.1.")] = None,
    # The settings read this variable, since it may hold something other than a port.
    port: Annotated[int | None, Option(help="By default, TMGRADE_PORT or 8000.")] = None,
    db: Db = None,
    gold: GoldDir = None,
    catalog: CatalogDir = None,
    workers: Annotated[
        int | None, Option(envvar="TMGRADE_WORKERS", help="Server processes. By default, 1.")
    ] = None,
    root_path: Annotated[
        str | None,
        Option(envvar="TMGRADE_ROOT_PATH", help="The sub-path that a proxy serves this under, such as /tm."),
    ] = None,
    cors_origins: Annotated[
        str | None,
        Option(envvar="TMGRADE_CORS_ORIGINS", help="Sites whose pages may call the API, comma-separated."),
    ] = None,
) -> None:
    """Run the service."""
    from tmgrade.server import process as server

    server.serve(
        settings_with(
            host=host,
            port=port,
            db=db,
            gold=gold,
            catalog=catalog,
            workers=workers,
            root_path=root_path,
            cors_origins=cors_origins,
        )
    )


def backup(target: Annotated[Path, Argument(help="The new file to write.")], db: Db = None) -> None:
    """Copy a SQLite database, even one in use. To restore, serve the copy."""
    from tmgrade.server.store.backup import back_up
    from tmgrade.server.store.database import Database

    # Not migrated first: a backup is what one takes before an upgrade.
    with closing(Database(settings_with(db=db).db)) as database:
        back_up(database, target)
    print(f"Copied {database} to {target}.")


def settings_with(**options: Any) -> "Settings":
    """The settings in the environment, under the options that were given."""
    from tmgrade.server.settings import Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = (
            f"TMGRADE_{str(each['loc'][0]).upper()}: {each['msg'].removeprefix('Value error, ')}."
            for each in error.errors()
        )
        raise TmgradeError(" ".join(faults)) from None
