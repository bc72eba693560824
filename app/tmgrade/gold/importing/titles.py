"""The name that a Markdown page gives the system which it is about."""

import re

from tmgrade.formats.diagrams.readers.labels import without_pictographs
from tmgrade.formats.dialects.generic.markup import plain
from tmgrade.formats.markdown import blocks

_FRONT_MATTER = re.compile(r"\s*+---\n(.*?\n)---\n", re.DOTALL)
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)
_KIND = (
    r"(?:(?:STRIDE|security|system) )?(?:threat[- ]model(?:l?ing)?|threats?|risks?|security|STRIDE"
    r"|architecture|data[- ]flow)"
    r"(?: (?:analysis|assessment|review|report|register|document|diagram|overview))?"
)
_DASH = r"[:|\u2013\u2014-]"
_KIND_OF_PAGE = re.compile(
    rf"^{_KIND}(?:$| ?{_DASH} ?| (?:for|of) (?:the )?)|(?: ?{_DASH})? \(?{_KIND}\)?$", re.IGNORECASE
)
_SECTION = re.compile(
    r"\d+\.? .*|introduction|overview|(executive )?summary|scope|assets|findings", re.IGNORECASE
)
_LONGEST_TITLE = 200


def system_named_in(text: str) -> str:
    """`Clinic booking` of `# Threat model: Clinic booking`. Empty if the title names no system."""
    front = _FRONT_MATTER.match(text)
    given = _TITLE.search(front[1]) if front else None
    title = given[1].strip().strip("\"'") if given else _first_heading(text[front.end() if front else 0 :])
    title = without_pictographs(plain(title[:_LONGEST_TITLE]))
    return "" if _SECTION.fullmatch(title) else _KIND_OF_PAGE.sub("", title).strip()


def _first_heading(text: str) -> str:
    """The first heading, if it is of the top level."""
    lines = [block.lines[0][1].strip() for block in blocks(text.split("\n")) if block.kind == "line"]
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if line.startswith("#") or below.startswith("==="):
            return "" if line.startswith("##") else line.strip("# ")
    return ""
