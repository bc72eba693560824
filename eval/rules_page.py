"""Write docs/rules.md from the rules themselves. `scripts/docs` runs this."""

from pathlib import Path

from rubric import INTERPRETATIONS, RUBRIC
from tmgrade.formats.dialects.pack.markdown import MOST_LINES
from tmgrade.formats.dialects.pack.schema import MOST_VIOLATIONS
from tmgrade.grading.rules import describe_rules
from tmgrade.grading.rules.families.controls import MOST_OBSERVATIONS
from tmgrade.grading.rules.findings import MOST_HITS
from tmgrade.grading.rules.registry import FAMILIES

PAGE = Path(__file__).parents[1] / "docs/rules.md"

INTRODUCTION = f"""\
<!-- Written by scripts/docs. Edit the rules' docstrings or eval/rubric.py, and run it again. -->

# Rules

A rule checks one thing that the rubric asks of a document, and yields findings. An **error** makes `valid`
false. A **warning** is a likely fault that takes judgement. `tmgrade rules [ID]`, `GET /v1/rules` and
`GET /v1/rules/{{rule}}` give the same text as this page.

A finding has its `rule`, a `message`, a `hint`, and a JSON `pointer` that exists in the document: for an
absent key, that of its parent. Errors come first, in the order of this page, which puts causes before
consequences. One fault in many places is one finding that says where else it is. Each threat with an unknown
referent is a finding of its own.

The report's `checks` counts how the rules ended:

| Outcome | Meaning |
|---|---|
| `passed`, `failed` | The rule ran, and found nothing or something. |
| `not_applicable` | The document has nothing of that kind. |
| `skipped` | What it reads is malformed, an earlier finding has the cause, or it needs gold. |

The report's `coverage` shows each phase's `declared` state beside its `rows`, and how many of the things
`expected` by the document's own lists those rows have `covered`.

A flood of faults costs bounded work. A rule stops after {MOST_HITS:,} faults.
A list is read only as far as its first {MOST_VIOLATIONS:,} faults against the schema.
Tables are looked for in a report's first {MOST_LINES:,} lines, and {MOST_OBSERVATIONS:,} observations
are read.
"""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def family_section(family):
    title, _, note = family.title.partition(". ")
    rows = [
        [f"`{rule.id}`", rule.severity + ", needs gold" * rule.needs_gold, rule.summary, rule.why, rule.fix]
        for rule in describe_rules()
        if rule.family == family.name
    ]
    parts = [f"## {title.removesuffix('.')}", note, table(["Rule", "Severity", "Finds", "Why", "Fix"], rows)]
    return "\n\n".join(filter(None, parts))


def page():
    items = [
        [section, item.asks, ", ".join(f"`{name}`" for name in item.checks) or "No document shows this."]
        for section, listed in RUBRIC.items()
        for item in listed
    ]
    parts = [
        INTRODUCTION.rstrip(),
        *map(family_section, FAMILIES),
        "## The rubric, item by item",
        "A name with hyphens is a rule. The others are [metrics](scoring.md) or fields of the report.",
        table(["Section", "The rubric asks", "Checked by"], items),
        "## Where we interpret the rubric",
        table(["Subject", "Our reading"], INTERPRETATIONS.items()),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
