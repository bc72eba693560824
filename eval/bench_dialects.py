"""Whether reading takes time in proportion to size, in each dialect but the pack.

    python eval/bench_dialects.py

A usual answer has 30 threats. Each dialect is read at 1, 10 and 100 times that, and every time is the least
processor time of several. Exits 1 if a threat costs over twice as much at 100 times as at 10.
"""

import csv
import io
import json
import sys
import time
import zipfile

import yaml
from openpyxl import Workbook

from tmgrade.core.text.encoding import as_bytes
from tmgrade.formats.dialects.registry import read_model

USUAL, SCALES, ROUNDS, BUDGET = 30, (1, 10, 100), 3, 2
HEADER = ("ID", "Category", "Component", "Title", "Description", "Severity", "Mitigation")
KINDS = ("Spoofing", "Tampering", "Repudiation", "Information Disclosure", "Denial of Service")


def rows_of(count):
    says = "An outsider who reaches gate {} replays a captured `badge_id`, and walks in as a member of staff."
    return [
        (
            f"T{n}",
            KINDS[n % 5],
            f"Gate {n}",
            f"Replay at gate {n}",
            says.format(n),
            "High",
            "Sign each badge.",
        )
        for n in range(1, count + 1)
    ]


def items(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def table(rows, width=7):
    return "".join(f"| {' | '.join(row[:width])} |\n" for row in [HEADER, ["---"] * width, *rows])


def sections(rows):
    return "".join(
        f"### {row[0]}: {row[3]}\n\n{row[4]}\n\n- **Category:** {row[1]}\n- **Mitigation:** {row[6]}\n\n"
        for row in rows
    )


def numbered(rows):
    return "## Threats\n" + "".join(f"{n}. **{row[3]}**: {row[4]}\n" for n, row in enumerate(rows, 1))


def summary_and_details(rows):
    return f"## Summary\n\n{table(rows, 4)}\n## Threats\n\n{sections(rows)}"


def delimited(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([HEADER, *rows])
    return text.getvalue()


def workbook(rows):
    book, saved = Workbook(), io.BytesIO()
    for row in [HEADER, *rows]:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


def html(rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in [HEADER, *rows])
    return f"<html><table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table></html>"


def docx(rows):
    cell = "<w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc>"
    grid = "".join(f"<w:tr>{''.join(map(cell.format, row))}</w:tr>" for row in [HEADER, *rows])
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        body = f'<w:document xmlns:w="{space}"><w:body><w:tbl>{grid}</w:tbl></w:body></w:document>'
        archive.writestr("word/document.xml", body)
    return saved.getvalue()


def tm7(rows):
    pair = "<Pair><Key>{}</Key><Value>{}</Value></Pair>"
    said = (pair.format("Title", row[3]) + pair.format("UserThreatDescription", row[4]) for row in rows)
    threats = "".join(f"<Pair><Value><Properties>{each}</Properties></Value></Pair>" for each in said)
    return f"<ThreatModel><ThreatInstances>{threats}</ThreatInstances></ThreatModel>"


def stride_gpt(rows):
    return {"threat_model": [{"Threat Type": row[1], "Scenario": row[4]} for row in rows]}


def threat_dragon(rows):
    cells = [
        {
            "id": f"gate-{key}",
            "shape": "process",
            "data": {
                "type": "tm.Process",
                "name": gate,
                "threats": [
                    {"id": key, "type": kind, "title": title, "description": says, "mitigation": fix}
                ],
            },
        }
        for key, kind, gate, title, says, _, fix in rows
    ]
    return {"version": "2.2.0", "summary": {"title": "Gates"}, "detail": {"diagrams": [{"cells": cells}]}}


def threat_composer(rows):
    return {
        "threats": [
            {"id": key, "statement": says, "metadata": [{"key": "STRIDE", "value": [kind[0]]}]}
            for key, kind, _, _, says, _, _ in rows
        ],
        "mitigations": [{"id": f"M{key}", "content": fix} for key, *_, fix in rows],
        "mitigationLinks": [{"mitigationId": f"M{key}", "linkedId": key} for key, *_ in rows],
    }


def threat_designer(rows):
    threats = [
        {"name": title, "stride_category": kind, "description": says, "target": gate, "mitigations": [fix]}
        for _, kind, gate, title, says, _, fix in rows
    ]
    assets = [{"type": "Asset", "name": gate} for _, _, gate, *_ in rows]
    return {"assets": {"assets": assets}, "threat_list": {"threats": threats}}


def tm_bom(rows):
    return {
        "scope": {"title": "Gates"},
        "trust_zones": [],
        "components": [{"symbolic_name": f"gate-{key}", "title": gate} for key, _, gate, *_ in rows],
        "threats": [
            {
                "symbolic_name": key,
                "title": title,
                "description": says,
                "components_affected": [f"gate-{key}"],
            }
            for key, _, _, title, says, _, _ in rows
        ],
        "controls": [{"title": fix, "threats": [key]} for key, *_, fix in rows],
    }


def otm(rows):
    return {
        "otmVersion": "0.2.0",
        "components": [
            {
                "id": f"gate-{key}",
                "name": gate,
                "threats": [{"threat": key, "mitigations": [{"mitigation": key}]}],
            }
            for key, _, gate, *_ in rows
        ],
        "threats": [
            {"id": key, "name": title, "description": says, "categories": [kind]}
            for key, kind, _, title, says, _, _ in rows
        ],
        "mitigations": [{"id": key, "name": fix} for key, *_, fix in rows],
    }


def sarif(rows):
    results = [
        {"ruleId": kind, "message": {"text": says}, "locations": [{"logicalLocations": [{"name": gate}]}]}
        for _, kind, gate, _, says, _, _ in rows
    ]
    driver = {"name": "Gates", "rules": [{"id": kind} for kind in KINDS]}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


# Each shape's dialect, and what writes it.
WRITERS = {
    "JSON list": ("json", items),
    "JSON Lines": ("json-lines", lambda rows: "".join(json.dumps(item) + "\n" for item in items(rows))),
    "Markdown table": ("markdown", table),
    "Markdown headings": ("markdown", lambda rows: f"## Threats\n\n{sections(rows)}"),
    "Markdown items": ("markdown", numbered),
    "Summary and details": ("markdown", summary_and_details),
    "YAML": ("yaml", lambda rows: yaml.dump(items(rows))),
    "HTML": ("html", html),
    "docx": ("docx", docx),
    ".tm7": ("tm7", tm7),
    "CSV": ("csv", lambda rows: delimited(rows, ",")),
    "TSV": ("tsv", lambda rows: delimited(rows, "\t")),
    "xlsx": ("xlsx", workbook),
    "STRIDE-GPT": ("stride-gpt", stride_gpt),
    "Threat Dragon": ("threat-dragon", threat_dragon),
    "Threat Composer": ("threat-composer", threat_composer),
    "Threat Designer": ("threat-designer", threat_designer),
    "TM-BOM": ("tm-bom", tm_bom),
    "Open Threat Model": ("otm", otm),
    "SARIF": ("sarif", sarif),
}


def least_time(dialect, write, count):
    written = write(rows_of(count))
    data = as_bytes(written if isinstance(written, str | bytes) else json.dumps(written))
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        model = read_model(data)
        times.append(time.process_time() - start)
    if (model.dialect, len(model.threats)) != (dialect, count):
        sys.exit(f"Read {len(model.threats)} threats as {model.dialect}, not {count} as {dialect}.")
    return min(times)


def main():
    print("| Shape | 30 threats | 300 | 3,000 | 3,000 over 300 |\n|---|---|---|---|---|")
    worst = 0
    for name, (dialect, write) in WRITERS.items():
        times = [least_time(dialect, write, USUAL * scale) for scale in SCALES]
        worst = max(worst, growth := times[2] / times[1])
        print(f"| {name} | {' | '.join(f'{each * 1000:,.0f} ms' for each in times)} | {growth:.1f} |")
    return worst > 10 * BUDGET


if __name__ == "__main__":
    sys.exit(main())
