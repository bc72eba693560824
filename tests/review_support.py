"""Filling in review sheets the way a reviewer would."""

import csv
import io

import openpyxl

_SLOT = "reviewer_id,system_id,format"
HEADERS = {
    "overall": f"{_SLOT},clear_scenarios,enhances_experience,would_threat_model_again,notes",
    "threats": f"{_SLOT},threat_id,realistic,false_positive,notes",
    "labels": f"{_SLOT},threat_id,stride_add,stride_remove,cia_add,cia_remove,notes",
}
ANSWERS = {
    "clear_scenarios": "4 - Agree",
    "enhances_experience": "5",
    "would_threat_model_again": "yes",
    "realistic": "4",
    "false_positive": "no",
    "labels_ok": "yes",
}


def sheet(name, *lines):
    """A sheet in the published shape."""
    return "\n".join([HEADERS[name], *lines, ""]).encode()


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def as_csv(rows, encoding="utf-8", **dialect):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().encode(encoding)


def filled_csv(blank, **answers):
    answers = ANSWERS | answers
    return as_csv([{name: answers.get(name, cell) for name, cell in row.items()} for row in rows_of(blank)])


def filled_workbook(blank, **answers):
    answers = ANSWERS | answers
    book = openpyxl.load_workbook(io.BytesIO(blank))
    for name in HEADERS:
        for head, *cells in book[name].columns:
            for cell in cells if head.value in answers else ():
                cell.value = answers[head.value]
    return saved(book)


def saved(book):
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()
