"""One answer of three threats, in the many shapes that people and models give it."""
# ruff: noqa: E501

import csv
import io
import json

from openpyxl import Workbook

HEADER = ("STRIDE", "Component", "Threat", "Mitigation")
ROWS = [
    ("Spoofing", "Ticket gate", "A cloned badge opens the gate for an outsider.", "Sign each badge"),
    ("Tampering", "Fare ledger", "A clerk rewrites café fares after the day closes.", "Append only"),
    ("Denial of Service", "Kiosk", "Endless print jobs empty the paper roll.", "Throttle jobs"),
]
TITLES = ("Badge cloning", "Rewritten fares", "Paper exhaustion")
ITEMS = [dict(zip(("category", "component", "description", "mitigation"), row, strict=True)) for row in ROWS]
ASSETS = "| Asset | Description | Criticality |\n|---|---|---|\n| Ledger | All fares paid | High |\n"


def table(rows=ROWS, header=HEADER):
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]) + "\n"


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def workbook(**tabs):
    book = Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        sheet = book.create_sheet(name.replace("_", " "))
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def each(template, joint="\n"):
    """The template filled in for each threat."""
    return joint.join(
        template.format(n=n, kind=kind, k=kind[0], on=on, says=says, fix=fix, title=title)
        for n, ((kind, on, says, fix), title) in enumerate(zip(ROWS, TITLES, strict=True), 1)
    )


def listed(template):
    return "[" + each(template.replace("<", "{{").replace(">", "}}").replace("'", '"'), ",") + "]"


SUMMARY = "| ID | Title | Severity |\n|--|--|--|\n" + each("| T-0{n} | {title} | High |") + "\n\n"
DETAILS = each(
    "### T-0{n}: {title}\n\n**Category:** {kind}\n**Component:** {on}\n\n{says}\n\n**Mitigation:** {fix}\n"
)
HTML_ROWS = each(
    "<tr><td>{kind}</td><td>{on}</td>\n<td><p>{says}</p></td><td><ul><li>{fix}</li></ul></td></tr>"
)

JSON_SHAPES = {
    "list": json.dumps(ITEMS),
    "object": json.dumps({"assets": [{"name": "Ledger", "description": "All fares"}], "threats": ITEMS}),
    "deep": json.dumps({"result": {"threatModel": {"title": "Station", "identifiedThreats": ITEMS}}}),
    "unknown key": json.dumps({"name": "Station", "description": "A station.", "output": ITEMS}),
    "fenced": f"<think>Or [1]?</think>Sure:\n```json\n{json.dumps(ITEMS, indent=1)}\n```\nAsk for more.",
    "fenced in parts": "\n".join(f"Next:\n```json\n{json.dumps([item])}\n```" for item in ITEMS),
    "camel case": listed("<'strideCategories': ['{k}'], 'affectedComponents': ['{on}'], 'threatDescription': '{says}', 'recommendedMitigations': [<'id': 'M1', 'description': '{fix}'>]>"),
    "nested values": listed("<'threat': <'name': '{title}', 'description': '{says}', 'type': '{kind}'>, 'target': <'id': 4, 'name': '{on}'>, 'risk': <'level': 'High'>, 'controls': ['{fix}']>"),
    "by category": "{" + each('"{kind}": [{{"target": "{on}", "description": "{says}", "fix": "{fix}"}}]', ",") + "}",
    "by component": '{"components": ' + listed("<'name': '{on}', 'description': 'A part.', 'threats': [<'type': '{kind}', 'description': '{says}', 'fix': '{fix}'>]>") + "}",
    "by component's key": '{"threats": {' + each('"{on}": [{{"stride": "{k}", "threat": "{says}", "fix": "{fix}"}}]', ",") + "}}",
    "by component and category": listed("<'component': '{on}', 'stride': <'{kind}': [<'threat': '{says}', 'fix': '{fix}'>]>>"),
    "groups of a category": listed("<'category': '{kind}', 'threats': [<'asset': '{on}', 'scenario': '{says}', 'fix': '{fix}'>]>"),
    "by id": '{"threats": {' + each('"T{n}": {{"type": "{kind}", "target": "{on}", "description": "{says}", "fix": "{fix}"}}', ",") + "}}",
    "with a top list": json.dumps({"threats": ITEMS, "top_risks": ["Badges are weak overall"], "out_of_scope": [{"threat": "A flood of the hall"}]}),
    "mitigations that name threats": '{"threats": ' + listed("<'id': 'T{n}', 'type': '{kind}', 'target': '{on}', 'description': '{says}'>") + ', "mitigations": ' + listed("<'threat_id': 'T{n}', 'description': '{fix}'>") + "}",
    "threats that cite mitigations": '{"threats": ' + listed("<'type': '{kind}', 'target': '{on}', 'description': '{says}', 'mitigationIds': ['M{n}']>") + ', "controls": {' + each('"M{n}": "{fix}"', ",") + "}}",
    "mitigations for a category": "{" + each('"{kind}": {{"threats": [{{"target": "{on}", "threat": "{says}"}}], "mitigations": ["{fix}"]}}', ",") + "}",
    "attributes": listed("<'id': {n}, 'attributes': <'type': '{kind}', 'target': '{on}', 'description': '{says}', 'fix': '{fix}'>>"),
    "steps and strategies": listed("<'name': '{title}', 'type': '{kind}', 'target': '{on}', 'scenario': <'steps': ['{says}']>, 'Mitigation Strategies': ['{fix}']>"),
    "a threat in parts": listed("<'type': '{kind}', 'target': '{on}', 'threat': <'actor': 'Anyone', 'action': '{says}'>, 'fix': '{fix}'>"),
    "a title and why": listed("<'title': '{title}', 'stride': '{kind}', 'affected': ['{on}'], 'why': '{says}', 'recommended_action': '{fix}'>"),
    "with chains": json.dumps({"threats": ITEMS, "attack_paths": [{"name": "Chain", "description": "One, then two", "severity": "High"}]}),
    "pytm": '{"name": "Station", "elements": [{"name": "Kiosk", "description": "Prints", "findings": []}], "findings": ' + listed("<'threat_id': 'INP01', 'category': '{kind}', 'target': '{on}', 'description': '{title}', 'details': '{says}', 'severity': 'High', 'mitigations': '{fix}', 'condition': 'x'>") + "}",
}  # fmt: skip

MARKDOWN_SHAPES = {
    "table": table(),
    "among other tables": f"# Threat model\n\n## Assets\n\n{ASSETS}\n## Threats\n\n{table()}\n## Out of scope\n\n{table([('Spoofing', 'Hall', 'A flood of the hall', 'None')])}",
    "fenced table": f"Here:\n```markdown\n{table()}```\n",
    "bare fence": f"```\n{table()}```\n",
    "no outer pipes": "STRIDE | Component | Threat | Mitigation\n-|-|-|-\n" + each("{kind} | {on} | {says} | {fix}"),
    "gaps between rows": table().replace(" |\n| T", " |\n\n| T"),
    "markup in cells": table([(f"**{a}**", f"`{b}`", f"<b>{c}</b>", f"<ul><li>{d}</li></ul>") for a, b, c, d in ROWS], [f"**{name}**" for name in HEADER]),
    "category as threat": table(header=("Threat", "Asset", "Description", "Countermeasures")),
    "table for each category": each("### 3.{n} {kind} ({k})\n\n| # | Element | Threat | Fix |\n|-|-|-|-|\n| 1 | {on} | {says} | {fix} |\n"),
    "table for each component": "## STRIDE analysis\n" + each("### 4.{n} {on}\n\nA part.\n\n| ID | Category | Threat | Fix |\n|-|-|-|-|\n| T1 | {k} | {says} | {fix} |\n"),
    "bands": "| ID | Element | Threat | Fix |\n|-|-|-|-|\n" + each("| **{kind}** | | | |\n| {k}1 | {on} | {says} | {fix} |"),
    "html": f"## Threats\n<table>\n<tr>{''.join(f'<th>{name}</th>' for name in HEADER)}</tr>\n{HTML_ROWS}\n</table>",
    "summary, then details": f"## Threat summary\n\n{SUMMARY}## Threat details\n\n{DETAILS}",
    "table, then details": f"## Threats\n\n{SUMMARY}{DETAILS}",
    "details, then summary": f"# Threat model\n## Overview\nA station.\n## Threats\n{DETAILS}\n## Priorities\n\n{SUMMARY}",
    "mitigations apart": "## Threats\n| ID | Type | Target | Threat |\n|-|-|-|-|\n" + each("| T{n} | {k} | {on} | {says} |") + "\n\n## Mitigations\n| Threat | Mitigation |\n|-|-|\n" + each("| T{n} | {fix} |"),
    "labelled bullets": "# Threats\n\n" + each("## {n}. {title}\n\n- **STRIDE:** {kind}\n- **Asset**: {on}\n- **Description:** {says}\n- **Mitigations:**\n  - {fix}\n"),
    "labels as headings": "# Findings\n" + each("## {title}\n**Type:** {kind} | **Component:** {on}\n### Description\n{says}\n### Remediation\n1. {fix}\n"),
    "pairs": "## Threats\n" + each("### {title}\n\n| Field | Value |\n|-|-|\n| **Category** | {kind} |\n| Component | {on} |\n| Description | {says} |\n| Mitigation | {fix} |\n"),
    "pairs with no heading": each("| ID | T{n} |\n|-|-|\n| Category | {kind} |\n| Component | {on} |\n| Threat | {says} |\n| Mitigation | {fix} |\n"),
    "numbered with fields": "Here are the threats:\n\n" + each("{n}. **{title}** ({kind})\n   - Component: {on}\n   - {says}\n   - Mitigation: {fix}\n"),
    "numbered, not indented": each("{n}. **{title}**\nCategory: {kind}\nTarget: {on}\nScenario: {says}\nMitigation: {fix}\n"),
    "bold headings": each("**Threat {n}: {title}**\n\n*Category:* {kind}\n\n*Component:* {on}\n\n*Description:* {says}\n\n*Mitigation:* {fix}\n"),
    "plain labels": each("Threat: {says}\nCategory: {kind}\nComponent: {on}\nMitigation: {fix}\n"),
    "categories in components": "# STRIDE threat model\n## Threats by component\n" + each("### {on}\n- **{kind}:** {says}\n  - *Mitigation:* {fix}\n- **Repudiation:** N/A\n"),
    "components in categories": each("## {kind}\n### Component: {on}\n- **Threat:** {says}\n- **Mitigation:** {fix}\n"),
    "numbered categories": each("{n}. **{kind}**\n   - **Threat:** {says}\n   - **Target:** {on}\n   - **Mitigation:** {fix}\n"),
    "disclosures": "## Threats\n" + each("<details>\n<summary><b>T{n}: {title}</b></summary>\n\n- Type: {kind}\n- Target: {on}\n\n{says}\n\nMitigation: {fix}\n</details>\n"),
    "mitigations under headings": "## Threats\n" + each("### T{n}: {title}\n- Type: {k}\n- Target: {on}\n\n{says}\n") + "\n## Mitigations\n" + each("### T{n}\n- {fix}\n"),
    "mitigations by title": "## Threats\n" + each("{n}. **{title}**: {says}\n   - Type: {k}\n   - Target: {on}") + "\n## Mitigations\n" + each("- **{title}**: {fix}"),
    "cited mitigations": "## Threats\n| Type | Target | Threat | Controls |\n|-|-|-|-|\n" + each("| {k} | {on} | {says} | M-0{n} |") + "\n\n## Controls\n| ID | Description |\n|-|-|\n" + each("| M-0{n} | {fix} |"),
    "a category's mitigations": each("## {kind}\n### Threats\n- {says}\n  - Target: {on}\n### Mitigations\n- {fix}\n"),
    "a label after steps": "## Threats\n" + each("### {title}\nType: {k}\nTarget: {on}\n\n{says}\n\n**Attack steps**\n1. Walk in\n2. Do it\n\n**Mitigations**\n- {fix}\n"),
    "unknown bold labels": "## Threats\n" + each("### {title}\nType: {k}\nTarget: {on}\n\n{says}\n\n**Who is able**\n\n- Staff\n\n**Mitigations in Turnstile**\n\n- {fix}\n"),
    "headings in disclosures": "## Threats\n" + each("<details>\n<summary>T{n} -- {title}</summary>\n<h6>Type</h6>\n<p>{kind}</p>\n<h6>Target</h6>\n<p>{on}</p>\n<h6>Description</h6>\n<p>{says}</p>\n<h6>Mitigations</h6>\n<p>{fix}</p>\n</details>"),
    "html on one line": f"<h2>Threats</h2><table><tr><th>{'<th>'.join(HEADER)}{HTML_ROWS}</table><h2>Out of scope</h2><table><tr><th>Threat<tr><td>A flood</table>",
    "a chapter of scenarios": "# Station\n## Attacker stories\n" + each("{n}. **{title}.** {says} Mitigation: {fix}\n   - Type: {k}\n   - Target: {on}"),
    "scenarios with ids": "### Threat scenarios\n" + each("Threat {n}: {says}\nType: {k}\nTarget: {on}\nMitigation: {fix}\n"),
    "mitigations on lines": "## Threats\n" + each("### T{n}\nType: {k}\nTarget: {on}\n\n{says}\n") + "\n## Mitigations\n" + each("T{n}: {fix}\n"),
    "rated after mitigation": "| Type | Target | Threat | Post-mitigation | Suggested fix |\n|-|-|-|-|-|\n" + each("| {k} | {on} | {says} | Low | {fix} |"),
    "plain titles": each("Threat {n} - {title}\n\n{says}\n\nType: {kind}\nTarget: {on}\nHow we handle it: {fix}\n"),
    "restructured": "Threats\n=======\n\n" + each("{title}\n~~~~~~~~~~\n\n{says}\n\n:Type: {kind}\n:Target: {on}\n:Fix: {fix}\n"),
    "box": "┌──┬──┐\n│ Type │ Target │ Threat │ Fix │\n" + each("├──┼──┤\n│ {k} │ {on} │ {says} │ {fix} │\n│ │ │ It wraps. │ │") + "\n└──┴──┘",
    "fenced box with one rule": "```\n+--+--+\n| Type | Target | Threat | Fix |\n+==+==+\n" + each("| {k} | {on} | {says} | {fix} |") + "\n+--+--+\n```",
    "wiki table": "|| Type || Target || Threat || Fix ||\n" + each("| {k} | {on} | {says} | {fix} |"),
    "bands beside the ids": "| # | Threat | Type | Target | Fix |\n|-|-|-|-|-|\n" + each("| | **Group {n}** | | | |\n| {n} | {says} | {k} | {on} | {fix} |") + "\n| Total | 3 threats | | | |",
    "verdicts": "| Type | Applicable? | Target | Analysis | Fix |\n|-|-|-|-|-|\n" + each("| {k} | Yes | {on} | {says} | {fix} |\n| R | No | {on} | All is logged | |"),
    "threats left alone": f"## Threats\n{table()}\n## Threats we do not address\n{table([('Spoofing', 'Hall', 'A flood of the hall', 'Move')])}",
}  # fmt: skip

YAML_SHAPES = {
    "quoted yaml": "threats:\n" + each('  - id: "T{n}"\n    category: "{kind}"\n    component: "{on}"\n    description: {says}\n    mitigation: >-\n      {fix}'),
    "yaml": "threats:\n" + each("  - id: T{n}\n    category: {kind}\n    component: {on}\n    description: {says}\n    mitigation: {fix}"),
    "fenced yaml": "Here:\n```yaml\n" + each("- type: {k}\n  target: {on}\n  threat: {says}\n  fix: {fix}") + "\n```\nMore?",
    "yaml by id": "## A model\nthreats:\n" + each("  T{n}:\n    <<: {{type: {k}}}\n    target: &on{n} {on}\n    location: *on{n}\n    description: {says}\n    fix: [{fix}]"),
    "yaml documents": each("---\ntype: {k}\ntarget: {on}\nthreat: {says}\nfix: {fix}"),
}  # fmt: skip

HTML_SHAPES = {
    "html table": f"<!DOCTYPE html><title>Threats</title><style>p {{}}</style><table><tr><th>{'<th>'.join(HEADER)}{HTML_ROWS}</table>",
    "html sections": "<html><h1>Report</h1>" + each("<div><h2>{n}. {title} [Priority: High]</h2><table><tr><td>Category:<td>{kind}<tr><td>Target:<td>{on}<tr><td>Description:<td>{says}<tr><td>Mitigation:<td>{fix}</table></div>", ""),
    "html lists": "<html><h2>Threats</h2><ol>" + each("<li><p><b>{title}</b>: {says}</p><ul><li><b>Type:</b> {k}<li>Target: {on}<li>Fix: {fix}</ul></li>") + "</ol>",
}  # fmt: skip

# These name no element, or no mitigation.
SPARSE_SHAPES = {
    "strings": json.dumps({"threats": [f"{row[0]}: {row[2]}" for row in ROWS]}),
    "strings by category": json.dumps({row[0]: [row[2]] for row in ROWS}),
    "prose by category": json.dumps({"threats": {row[0]: row[2] for row in ROWS}}),
    "numbered items": each("### {kind}\n\n1. **{on}**: {says}\n"),
    "bullets": "# Threat model\n## Overview\n- A station\n" + each("## {kind}\nWhat may happen:\n- {says}\n") + "\n## Recommendations\n1. Train the staff\n",
    "threats, then mitigations": each("### {n}. {kind}\n**Threats:**\n- {says}\n\n**Mitigations:**\n- {fix}\n- Audit it\n"),
    "mitigation in the line": "## Threats\n" + each("{n}. **{kind}** - {says} **Mitigation:** {fix}"),
    "headings with prose": "# Station\n## Assets\n### Ledger\nAll fares.\n## Threats\n" + each("### {title} ({kind})\n{says}\n\nSteps:\n1. Walk in\n2. Do it\n") + "\n## Conclusion\nBe careful.",
    "a paragraph each": each("## {kind}\n{says}\n") + "\n## Repudiation\nNot applicable.",
    "under the title": "# Threat model for the station\n\n" + each("{n}. {kind}: {says}"),
    "legend first": "## Methodology\n| Category | Description |\n|-|-|\n| Spoofing | Posing as another |\n| Repudiation | Denying an act |\n\n" + each("## {kind}\n1. {says}\n"),
    "counts last": each("## {kind}\n1. {says}\n") + "\n## Summary\n| Category | Threats | Top risk |\n|-|-|-|\n| Spoofing | 1 | High |\n",
    "matrix": "| Element | Spoofing | Tampering | Repudiation | DoS |\n|-|-|-|-|-|\n" + f"| Gate | {ROWS[0][2]} | {ROWS[1][2]} | N/A | {ROWS[2][2]} |",
    "stride-gpt table": table([(a, c, "Riders lose money.") for a, _, c, _ in ROWS], ("Threat Type", "Scenario", "Potential Impact")),
}  # fmt: skip

SHEET_SHAPES = {
    "csv": ("csv", delimited([HEADER, *ROWS])),
    "titled": ("csv", delimited([["Threat model, station", "", "", ""], [""] * 4, HEADER, ROWS[0], [], *ROWS[1:]], ";")),
    "windows": ("csv", delimited([HEADER, *ROWS]).encode("cp1252")),
    "fenced csv": ("csv", f"Here it is:\n```csv\n{delimited([HEADER, *ROWS])}```\nMore?"),
    "utf-16": ("tsv", delimited([HEADER, *ROWS], "\t").encode("utf-16")),
    "microsoft": ("csv", "Id,Title,Category,Diagram,Interaction,Priority,State,Description,Justification,Possible Mitigation(s)\n" + each("{n},{title},{kind},Main,{on},High,Not Started,{says},,{fix}")),
    "a row for each countermeasure": ("csv", "Component,Use case,Threat,Countermeasure\n" + each("{on},{kind},{says},{fix}\n{on},{kind},{says},Audit it")),
    "two tables": ("csv", delimited([HEADER, *ROWS, [], ["Assets"], ["Asset", "Description"], ["Ledger", "All fares paid"]])),
    "workbook": ("xlsx", workbook(Cover=[["Station"], ["Author", "Security"]], Assets=[["Asset", "Description"], ["Ledger", "All fares"]], Register=[[None, "Threats"], [], [None, *HEADER], *([None, *row] for row in ROWS)])),
    "a tab for each category": ("xlsx", workbook(**{row[0]: [HEADER[1:], row[1:]] for row in ROWS})),
    "merged header cells": ("xlsx", workbook(Instructions=[["Threat", "Description"], ["Fix", "What we do about it"]], Register=[["Component", "Threat", None, "Treatment"], [None, "Type", "Description"], *([b, a, c, d] for a, b, c, d in ROWS)])),
    "two header rows": ("xlsx", workbook(Sheet1=[["Threat", None, None, "Response"], HEADER, *ROWS])),
}  # fmt: skip
