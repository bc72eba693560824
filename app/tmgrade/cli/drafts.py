"""Writing JSON, or text, that a person goes on to edit."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tmgrade.cli.output import warn
from tmgrade.core.errors import ConflictError

Force = Annotated[bool, Option("--force", help="Replace the file that --out would write, if there is one.")]


def write_draft(draft: Any, file: Path | None, *, force: bool) -> None:
    """To `file`, or to stdout. A file that is there may hold hours of work, so it stays unless forced."""
    text = draft if isinstance(draft, str) else json.dumps(draft, indent=2, ensure_ascii=False) + "\n"
    if file is None:
        print(text, end="")
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("wb" if force else "xb") as stream:
            stream.write(text.encode())
    except FileExistsError:
        raise _exists(file) from None
    warn(f"{file}: written.")


def write_drafts(drafts: Mapping[Path, Any], *, force: bool) -> None:
    """All of them or, if one is in the way, none."""
    if not force and (file := next(filter(Path.exists, drafts), None)):
        raise _exists(file)
    for file, draft in drafts.items():
        write_draft(draft, file, force=force)


def _exists(file: Path) -> ConflictError:
    return ConflictError(f"{file} exists, and was left as it is. --force replaces it.")
