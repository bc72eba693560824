"""The `tmgrade gold` commands that change a server's gold."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tmgrade.cli.options import Token, Url, connect
from tmgrade.gold import load_gold
from tmgrade.gold.loading import load_all_gold


def upload(
    path: Annotated[Path, Argument(help="A system's folder or inventory.json, or a folder of systems.")],
    url: Url = None,
    token: Token = None,
) -> None:
    """Add or replace systems on a server, for new runs."""
    systems = load_all_gold(path).values() if path.is_dir() else [load_gold(path)]
    with connect(url, token) as client:
        for gold in systems:
            print(f"Uploaded {gold.system_id} as {client.upload_gold(gold).sha256[:12]}.")


def retire(system_id: Annotated[str, Argument()], url: Url = None, token: Token = None) -> None:
    """Retire a system on a server. Runs that pinned it keep it."""
    with connect(url, token) as client:
        client.retire_gold(system_id)
    print(f"Retired {system_id}.")
