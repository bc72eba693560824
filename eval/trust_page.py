"""The parts of docs/trust.md that scripts write."""

from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/trust.md"


def page_with(name, text):
    """The page, with `text` between its two marks of this name."""
    opening, closing = f"<!-- {name} -->\n", f"\n<!-- /{name} -->"
    before, rest = PAGE.read_text(encoding="utf-8").split(opening)
    return f"{before}{opening}{text}{rest[rest.index(closing) :]}"


def write_block(name, text):
    PAGE.write_text(page_with(name, text), encoding="utf-8")
