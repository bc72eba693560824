"""The `tmgrade gold` commands that change a server's gold."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tmgrade.cli.options import Token, Url, connect
from tmgrade.cli.output import warn
from tmgrade.gold import load_gold
from tmgrade.gold.loading import load_all_gold
from tmgrade.gold.model import DEFAULT_SUITE


def upload(
    path: Annotated[Path, Argument(help="A system's folder or inventory.json, or a folder of systems.")],
    url: Url = None,
    token: Token = None,
) -> None:
    """Add or replace systems on a server, for new runs, and say which suite each is in."""
    systems = load_all_gold(path).values() if path.is_dir() else [load_gold(path)]
    with connect(url, token) as client:
        expected = {each.system_id for each in client.systems() if each.suite == DEFAULT_SUITE}
        for gold in systems:
            stored = client.upload_gold(gold)
            print(f"Uploaded {gold.system_id} as {stored.sha256[:12]}, in the suite {stored.suite}.")
            if expected and stored.suite == DEFAULT_SUITE and gold.system_id not in expected:
                warn(
                    f"{gold.system_id} joins the default suite, so new runs of that suite expect it. "
                    'To keep it apart, set "suite" in its inventory.json and upload it again.'
                )


def retire(system_id: Annotated[str, Argument()], url: Url = None, token: Token = None) -> None:
    """Retire a system on a server. Runs that pinned it keep it."""
    with connect(url, token) as client:
        client.retire_gold(system_id)
    print(f"Retired {system_id}.")
