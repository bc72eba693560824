"""`tmgrade model`: the models that the built-in matcher reads threats with."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from tmgrade.cli.output import printable

app = Typer(no_args_is_help=True, help="Manage the models that match threats to known threats.")


@app.command()
def fetch(
    model_dir: Annotated[
        Path | None,
        Option(envvar="TMGRADE_MODEL_DIR", help="Where to keep them. By default, the Hugging Face cache."),
    ] = None,
) -> None:
    """Download the models (174 MB) unless they are already there, and check their files."""
    from tmgrade.grading.matching.known.files import fetch_matcher

    matcher = fetch_matcher(model_dir)
    where = model_dir or "the Hugging Face cache"
    print(printable(f"Matcher {matcher.identity} is ready. Its models are in {where}."))
