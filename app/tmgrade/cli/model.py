"""`tmgrade model`: the model that the built-in matcher reads threats with."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from tmgrade.cli.output import printable

app = Typer(no_args_is_help=True, help="Manage the model that matches threats to known threats.")


@app.command()
def fetch(
    model_dir: Annotated[
        Path | None,
        Option(envvar="TMGRADE_MODEL_DIR", help="Where to keep it. By default, the Hugging Face cache."),
    ] = None,
) -> None:
    """Download the model (24 MB) unless it is already there, and check its files."""
    from tmgrade.grading.matching.known.files import fetch_matcher, model_home

    matcher = fetch_matcher(model_dir)
    print(printable(f"Matcher {matcher.identity} is ready. Its model is in {model_home(model_dir)}."))
