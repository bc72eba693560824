"""One small system, a ticket kiosk, as each threat modelling tool would save it."""

FORGED = "A printed copy of a ticket opens the gate twice."
SNIFFED = "Card numbers cross the lobby's network in clear text."


def _place(x, y=0, width=40, height=40):
    return {"position": {"x": x, "y": y}, "size": {"width": width, "height": height}}


_FORGED = {
    "title": "Copied ticket",
    "description": FORGED,
    "mitigation": "Mark tickets as used",
    "type": "Spoofing",
    "severity": "High",
    "status": "Open",
}
_SNIFFED = {"description": SNIFFED, "type": "Information disclosure", "severity": "TBD"}

DRAGON = {
    "version": "2.4.1",
    "summary": {"title": "Ticket kiosk"},
    "detail": {
        "diagrams": [
            {
                "title": "Lobby",
                "cells": [
                    {"id": "a", "shape": "actor", **_place(0), "data": {"name": "Traveller"}},
                    {
                        "id": "b",
                        "shape": "process",
                        **_place(200),
                        "data": {"name": "Gate", "threats": [_FORGED]},
                    },
                    {"id": "c", "shape": "store", **_place(400), "data": {"name": "Sales DB"}},
                    {
                        "shape": "flow",
                        "source": {"cell": "a"},
                        "target": {"cell": "b"},
                        "data": {"name": "payment", "threats": [_SNIFFED]},
                    },
                    {"shape": "trust-boundary-box", **_place(150, -10, 400, 90), "data": {"name": "Station"}},
                ],
            }
        ]
    },
}

_V1_CELLS = [
    {"id": "a", "type": "tm.Actor", **_place(0), "attrs": {"text": {"text": "Traveller"}}},
    {
        "id": "b",
        "type": "tm.Process",
        **_place(200),
        "attrs": {"text": {"text": "Gate"}},
        "threats": [_FORGED],
    },
    {"id": "c", "type": "tm.Store", **_place(400), "attrs": {"text": {"text": "Sales DB"}}},
    {
        "type": "tm.Flow",
        "source": {"id": "a"},
        "target": {"id": "b"},
        "labels": [{"attrs": {"text": {"text": "payment"}}}],
        "threats": [_SNIFFED],
    },
    {
        "type": "tm.Boundary",
        "size": {"width": 10, "height": 10},
        "source": {"x": 100, "y": -90},
        "target": {"x": 100, "y": 90},
    },
]
DRAGON_V1 = {
    "summary": {"title": "Ticket kiosk"},
    "detail": {"diagrams": [{"diagramJson": {"cells": _V1_CELLS}}]},
}

OTM = {
    "otmVersion": "0.2.0",
    "project": {"name": "Ticket kiosk"},
    "trustZones": [{"id": 1, "name": "Station"}, {"id": 2, "name": "Back room", "parent": {"trustZone": 1}}],
    "components": [
        {"id": "a", "name": "Traveller", "type": "external-entity"},
        {
            "id": "b",
            "name": "Gate",
            "type": "web-service",
            "parent": {"trustZone": 1},
            "threats": [{"threat": "copy", "mitigations": [{"mitigation": "m"}]}],
        },
        {"id": "c", "name": "Sales DB", "type": "CD-POSTGRESQL", "parent": {"trustZone": 2}},
    ],
    "dataflows": [{"name": "payment", "source": "a", "destination": "b", "threats": [{"threat": 7}]}],
    "threats": [
        {"id": "copy", "name": "Copied ticket", "description": FORGED, "categories": ["Spoofing"]},
        {"id": 7, "name": SNIFFED, "description": None},
    ],
    "mitigations": [{"id": "m", "name": "Mark tickets", "description": "Mark tickets as used"}],
}

BOM = {
    "scope": {"title": "Ticket kiosk"},
    "trust_zones": [{"symbolic_name": "station", "title": "Station"}],
    "actors": [{"symbolic_name": "traveller", "title": "Traveller"}],
    "components": [{"symbolic_name": "gate", "title": "Gate", "trust_zone": "station"}],
    "data_stores": [{"symbolic_name": "sales", "title": "Sales DB", "trust_zone": "station"}],
    "data_flows": [
        {
            "symbolic_name": "pay",
            "title": "payment",
            "source": {"type": "actor", "object": "traveller"},
            "destination": {"type": "component", "object": "gate"},
        }
    ],
    "threats": [
        {
            "symbolic_name": "copy",
            "title": "Copied ticket",
            "description": FORGED,
            "components_affected": ["gate"],
        },
        {"symbolic_name": "sniff", "description": SNIFFED, "components_affected": ["pay"]},
    ],
    "controls": [{"title": "Mark tickets as used", "threats": ["copy"]}],
    "risks": [{"level": "very_low", "threats": ["copy"]}, {"level": "high", "threats": ["copy"]}],
}

DESIGNER = {
    "title": "Ticket kiosk",
    "assets": {
        "assets": [
            {"type": "Entity", "name": "Traveller"},
            {"type": "Asset", "name": "Gate"},
            {"type": "Asset", "name": "Sales DB"},
        ]
    },
    "system_architecture": {
        "data_flows": [
            {"flow_description": "payment", "source_entity": "Traveller", "target_entity": "gate"}
        ],
        "trust_boundaries": [{"purpose": "Station", "source_entity": "Traveller", "target_entity": "Gate"}],
    },
    "threat_list": {
        "threats": [
            {
                "name": "Copied ticket",
                "description": FORGED,
                "stride_category": "Spoofing",
                "likelihood": "High",
                "target": "Gate",
                "mitigations": ["Mark tickets as used"],
            },
            {"description": SNIFFED, "target": "Card numbers"},
        ]
    },
}

COMPOSER = {
    "schema": 1,
    "applicationInfo": {"name": "Ticket kiosk"},
    "threats": [
        {
            "id": "copy",
            "numericId": 1,
            "statement": FORGED,
            "impactedGoal": ["integrity"],
            "impactedAssets": ["Gate"],
            "metadata": [{"key": "Priority", "value": "High"}, {"key": "STRIDE", "value": ["S"]}],
        },
        {"id": "sniff", "numericId": 2, "statement": SNIFFED},
    ],
    "mitigations": [{"id": "m", "content": "Mark tickets as used"}],
    "mitigationLinks": [{"mitigationId": "m", "linkedId": "copy"}],
}

SARIF = {
    "version": "2.1.0",
    "runs": [
        {
            "tool": {
                "driver": {
                    "rules": [
                        {
                            "id": "R1",
                            "properties": {"tags": ["REST", "spoofing"], "security-severity": "7.5"},
                        },
                        {"id": "R2", "messageStrings": {"default": {"text": SNIFFED.replace("Card", "{0}")}}},
                    ]
                }
            },
            "logicalLocations": [{"fullyQualifiedName": "Gate"}],
            "results": [
                {
                    "ruleId": "R1",
                    "message": {"text": FORGED},
                    "locations": [{"logicalLocations": [{"index": 0}]}],
                    "fixes": [{"description": {"text": "Mark tickets as used"}}],
                },
                {"ruleIndex": 1, "message": {"id": "default", "arguments": ["Card"]}},
            ],
        }
    ],
}

DRAWN = {"dragon": DRAGON, "dragon v1": DRAGON_V1, "otm": OTM, "bom": BOM, "designer": DESIGNER}
FILES = DRAWN | {"composer": COMPOSER, "sarif": SARIF}


def places(value):
    """Each container and key in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        yield value, key
        yield from places(value[key])


def _tm7_threat(state, **properties):
    pairs = "".join(
        f"<a:Pair><a:Key>{key}</a:Key><a:Value>{value}</a:Value></a:Pair>"
        for key, value in properties.items()
    )
    return f"<a:Pair><a:Value><Properties>{pairs}</Properties><State>{state}</State></a:Value></a:Pair>"


TM7 = (
    '<ThreatModel xmlns="urn:model" xmlns:a="urn:arrays">\n'
    "<MetaInformation><HighLevelSystemDescription>Sells tickets.</HighLevelSystemDescription>"
    "</MetaInformation>\n"
    "<ThreatInstances>"
    + _tm7_threat(
        "Mitigated",
        Title="Copy",
        UserThreatDescription=FORGED,
        UserThreatCategory="Spoofing",
        InteractionString="Gate",
        Priority="High",
        own="Mark tickets as used",
    )
    + _tm7_threat("NotApplicable", Title="The hall floods")
    + _tm7_threat("AutoGenerated", Title=SNIFFED)
    + "</ThreatInstances>\n"
    + "<ThreatMetaDatum><Name>own</Name><Label>Mitigation</Label></ThreatMetaDatum></ThreatModel>"
)
PYTM = {
    "name": "Ticket kiosk",
    "description": "Sells tickets.",
    "boundaries": [{"name": "Station"}, {"name": "Hall", "inBoundary": "Station"}],
    "elements": [{"__class__": "Actor", "name": "Traveller"}, {"name": "Gate", "inBoundary": "Hall"}],
    "flows": [{"name": "payment", "source": "Traveller", "sink": "Gate"}],
    "findings": [
        {
            "threat_id": "A1",
            "target": "Gate",
            "description": "Copy",
            "details": FORGED,
            "severity": "High",
            "mitigations": "Mark tickets as used",
        },
        {"threat_id": "A2", "target": "payment", "description": SNIFFED},
    ],
}
THREAGILE = f"""threagile_version: 1.0.0
title: Ticket kiosk
business_overview:
  description: Sells tickets.
technical_assets:
  Traveller: {{id: t, type: external-entity, communication_links: {{payment: {{target: g}}}}}}
  Gate: {{id: g, type: process}}
trust_boundaries:
  Station: {{id: s, trust_boundaries_nested: [h]}}
  Hall: {{id: h, technical_assets_inside: [g]}}
individual_risk_categories:
  Copies:
    id: copy
    description: {FORGED}
    mitigation: Mark tickets as used
    risks_identified:
      <b>Copy</b>: {{severity: high, most_relevant_technical_asset: g}}
      The hall floods: {{most_relevant_technical_asset: t}}
risk_tracking:
  copy@t: {{status: false-positive}}
abuse_cases:
  Sniffing: {SNIFFED}
"""
