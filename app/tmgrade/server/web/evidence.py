"""What a prediction's page shows beside the report: the document, read again and laid over its gold."""

from collections.abc import Mapping
from typing import Any

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.version import SCORING_VERSION
from tmgrade.formats.dialects.pack import Document, read_document
from tmgrade.formats.dialects.pack.model import model_of
from tmgrade.formats.dialects.registry import read_model
from tmgrade.gold import Gold
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.grading.metrics import grids
from tmgrade.grading.threats import threat_list
from tmgrade.reports.prediction import Report
from tmgrade.server.web import excerpts
from tmgrade.server.web.differences import mismatches
from tmgrade.server.web.markdown import render_markdown
from tmgrade.server.web.marks import marked_diagram


def evidence_for(
    report: Report, data: bytes, gold: Gold | None, limits: Limits, fields: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The template's values. With a `refusal` there is only its `fault` to show."""
    shared = {
        "report": report,
        "gold": gold,
        "outdated": report.provenance.scoring_version != SCORING_VERSION,
    }
    try:
        doc = read_document(data, limits) if report.rubric == "full" else None
        model = model_of(doc) if doc is not None else read_model(data, report.rubric, limits, fields)
    except UnreadableDocumentError as error:
        refusal = report.findings[0].message if report.status == "unreadable" else error.detail
        return shared | {"refusal": refusal, "fault": excerpts.fault_in(data, error, limits)}
    is_drawn = gold is not None and gold.has_inventory and report.rubric != "threats"
    alignment = Alignment(model.inventory, gold) if gold and is_drawn else None
    return shared | {
        "refusal": None,
        "read": threat_list(model, gold),
        "has_own_inventory": bool(model.inventory.ids),
        "known": {each.id: each for each in (*gold.known_threats, *gold.ruled_out)} if gold else {},
        "findings": excerpts.with_excerpts(report.findings, doc or Document({})),
        "diagram": alignment and marked_diagram(alignment),
        "mismatches": alignment
        and {kind: mismatches(kind, each, alignment) for kind, each in report.inventory.items()},
        "stride": doc and alignment and grids.stride_grid(doc, alignment),
        "phantom_b": doc and alignment and grids.phantom_b_grid(doc, alignment),
        "written": doc and render_markdown(doc.child("report").text("markdown")),
    }
