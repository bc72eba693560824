"""Writes the table of metrics in docs/scoring.md from their definitions."""

import re
from pathlib import Path

from tmgrade.grading.metrics.registry import DEFINITIONS

PAGE = Path(__file__).parents[1] / "docs/scoring.md"
TABLE = re.compile(r"(?<=<!-- Written by scripts/docs, from the definitions. -->\n)(\|.*\n)*")


def row(each):
    direction = "" if each.higher_is_better else " Lower is better."
    counts = f"{each.meaning}. {each.detail}{direction}".strip()
    return f"| `{each.name}` | {counts} | `{each.rubric}` |\n"


def page():
    header = "| Metric | What it counts | Least rubric |\n|---|---|---|\n"
    table = header + "".join(map(row, DEFINITIONS.values()))
    text, replaced = TABLE.subn(lambda _: table, PAGE.read_text(encoding="utf-8"))
    assert replaced == 1
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
