"""The threat CSV: one row for each threat."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from tmgrade.core.errors import LimitError
from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.escaping import csv_table
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.model.threats import ThreatModel

# The document's own cells stand on every row, so a small document could ask for a vast file.
_MOST_REPEATED = 64 * 1024 * 1024
_PLAIN_COLUMNS = (
    *("system_name", "threat_id", "scenario", "diagram_referent"),
    *("stride", "cia", "action_detail", "severity"),
)
_REFERENCE = (
    "source_id",
    "external_id",
    "catalog_version",
    "relation",
    "affected_referents",
    "evidence_refs",
    "confidence",
    "status",
)
_APPLICABILITY = ("supplier", "product", "version", "component_referent", "evidence_refs")


def threat_csv(doc: Document) -> str:
    return csv_table(chain([COLUMNS], (list(row.values()) for _, row in threat_rows(doc))))


def model_csv(model: ThreatModel) -> str:
    """Another dialect's threats, under those of the pack's columns that it can fill, and `severity`."""
    _check_repeats([model.system_name], len(model.threats))
    rows = (
        [
            *(model.system_name, threat.id, threat.says, threat.element),
            *("|".join(threat.stride), "|".join(threat.cia), threat.mitigation, threat.severity or ""),
        ]
        for threat in model.threats
    )
    return csv_table(chain([_PLAIN_COLUMNS], rows))


def threat_rows(doc: Document) -> Iterator[tuple[JsonObject, dict[str, str]]]:
    """Each threat with its cells by column."""
    shared = _document_cells(doc)
    threats = doc.nodes("/threats/*")
    _check_repeats(shared.values(), len(threats))
    return ((threat, shared | _threat_cells(doc, threat)) for threat in threats)


def _check_repeats(cells: Iterable[str], rows: int) -> None:
    if sum(map(len, cells)) * rows > _MOST_REPEATED:
        raise LimitError(
            f"The cells that every row repeats would come to over {_MOST_REPEATED:,} characters.",
            limit=_MOST_REPEATED,
        )


def _applied(doc: Document, track: str, holder: JsonObject, field: str) -> JsonObject:
    """An object that belongs to Track B or C, which reads as empty unless that track ran."""
    ran = doc.value(f"/chain_meta/track_{track}_applied") is True
    return JsonObject(holder.raw.get(field) if ran else None, holder, field)


def _document_cells(doc: Document) -> dict[str, str]:
    context, stride = doc.child("review_context"), doc.child("stride_coverage")
    manifest, vertical = doc.child("source_manifest"), _applied(doc, "c", doc, "vertical_context")
    return {
        "system_name": _cell(doc, "system_name"),
        "review_profile": _cell(context, "profile"),
        **_cells(context, "vertical_ids", "jurisdictions", "operating_model"),
        "traditional_status": _cell(doc.child("traditional_coverage"), "status"),
        "stride_complete": _cell(stride, "complete"),
        "stride_expected_considerations": _cell(stride, "rows_expected"),
        "stride_rows_written": _cell(stride, "rows_written_total"),
        **{
            f"{phase}_status": _cell(doc.child(f"{phase}_coverage"), "status")
            for phase in ("abuse", "operational", "phantom", "composition")
        },
        "source_set_id": _cell(manifest, "source_set_id"),
        "source_manifest_ids": _each(manifest.rows("entries"), "source_id"),
        "layer_coverage_status": _cell(_applied(doc, "b", doc, "layer_coverage"), "status"),
        "vertical_context_status": _cell(vertical, "status") or ("applied" if vertical.is_object else ""),
    }


def _threat_cells(doc: Document, threat: JsonObject) -> dict[str, str]:
    importance, action, citations = map(threat.child, ("importance", "action", "citations"))
    factors, references = importance.rows("factors"), threat.rows("external_refs")
    evidence = [reference.child("applicability_evidence") for reference in references]
    srf, vertical = _applied(doc, "b", threat, "srf"), _applied(doc, "c", threat, "vertical")
    return {
        "threat_id": _cell(threat, "id"),
        "review_position": _cell(importance, "review_position"),
        "importance_factor_kinds": _each(factors, "kind"),
        "importance_evidence": _each(factors, "evidence"),
        "importance_sources": _each(factors, "source"),
        "importance_needs_input": _cell(importance, "needs_input"),
        **_cells(
            threat, "scenario", "diagram_referent", "attacker_position", "preconditions", "evidence_refs"
        ),
        "external_refs": _records(references, _REFERENCE),
        "external_ref_statuses": _each(references, "status"),
        "external_ref_applicability_evidence": _records(evidence, _APPLICABILITY),
        **_cells(threat, "asset", "source", "method_sources", "stride", "phantom_b", "cia"),
        **_cells(action, "type", "detail", prefix="action_"),
        **_cells(action, "control_point"),
        **_cells(action.child("validation"), "kind", "detail", prefix="validation_"),
        **_cells(citations, "owasp_llm_top10"),
        "ai_exchange_slug": _cell(citations, "ai_exchange_slug")
        or _cell(srf.child("join"), "ai_exchange_slug"),
        **_cells(citations, "atlas"),
        **_cells(srf, "layer", "persona", "party", "note", prefix="srf_"),
        **_cells(vertical, "obligations", "control_candidates", prefix="vertical_"),
        **_cells(vertical, "acceptance_authority"),
    }


def _text(value: Any) -> str:
    if type(value) is list:
        return "|".join(map(_text, value))
    if type(value) is dict:
        # The schema leaves an obligation's keys open.
        return _text(value.get("id") or value.get("statement")) or json.dumps(value, ensure_ascii=False)
    return "" if value is None else value if type(value) is str else json.dumps(value)


def _cell(holder: JsonObject, field: str) -> str:
    return _text(holder.raw.get(field))


def _cells(holder: JsonObject, *fields: str, prefix: str = "") -> dict[str, str]:
    return {prefix + field: _cell(holder, field) for field in fields}


def _each(holders: Iterable[JsonObject], field: str) -> str:
    return "|".join(_cell(holder, field) for holder in holders)


def _records(holders: Iterable[JsonObject], fields: tuple[str, ...]) -> str:
    return "||".join(":".join(_cells(holder, *fields).values()) for holder in holders if holder.is_object)


_BLANK = Document({})
DOCUMENT_COLUMNS = tuple(_document_cells(_BLANK))
COLUMNS = (*DOCUMENT_COLUMNS, *_threat_cells(_BLANK, _BLANK))
