"""STRIDE-GPT, whose page saves one list and whose command saves a list for each subsystem."""

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.formats.dialects.generic.fields import threat_of
from tmgrade.formats.dialects.generic.lists import fields_of
from tmgrade.formats.dialects.generic.places import Place
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.threats import Remark, ThreatModel

_NAME = "stride-gpt"


def _rows(root: JsonObject) -> list[tuple[JsonObject, str]]:
    """Each threat with the name of its subsystem."""
    return [
        *((row, "") for row in root.rows("threat_model")),
        *((row, each.text("name")) for each in root.rows("subsystems") for row in each.rows("threats")),
        *((row, "") for row in root.rows("cross_cutting_threats")),
    ]


def _recognises(root: JsonObject) -> bool:
    return "threats" not in root.raw and any(
        "Threat Type" in row.raw and "Scenario" in row.raw for row, _ in _rows(root)
    )


def _read(root: JsonObject) -> ThreatModel:
    rows = _rows(root)
    threats = [
        threat_of(fields_of(row.raw), Place(element=name), row.pointer) for row, name in rows if row.is_object
    ]
    remarks = [
        Remark("unread", f"The item at {row.pointer} is not a threat.")
        for row, _ in rows
        if not row.is_object
    ]
    return ThreatModel(_NAME, threats, remarks=remarks)


STRIDE_GPT = JsonDialect(_NAME, "STRIDE-GPT", _recognises, _read)
