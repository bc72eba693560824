"""The rubric's fixed alphabets and lists."""

from typing import Literal, get_args

# What a model was shown. `text` is prose, or something of the team's own.
Format = Literal["image", "mermaid", "svg", "text"]
FORMATS: tuple[Format, ...] = get_args(Format)
DIAGRAM_FORMATS = FORMATS[:3]

# Each rubric measures all that the ones after it do.
Rubric = Literal["full", "inventory", "threats"]
RUBRICS: tuple[Rubric, ...] = get_args(Rubric)

ThreatSeverity = Literal["low", "medium", "high", "critical"]
THREAT_SEVERITIES: tuple[ThreatSeverity, ...] = get_args(ThreatSeverity)
SEVERE: tuple[ThreatSeverity, ...] = ("high", "critical")

STRIDE = "STRIDE"
PHANTOM_B = "PHANTOMB"
CIA = "CIA"

NODE_CLASSES = ("components", "external_actors", "data_stores")
FLOWS = "data_flows"
BOUNDARIES = "trust_boundaries"
LLM_COMPONENTS = "llm_components"
# The five lists of objects, in the order in which a reference resolves.
ELEMENT_CLASSES = (*NODE_CLASSES, FLOWS, BOUNDARIES)
CLASSES = (*ELEMENT_CLASSES, LLM_COMPONENTS)

ELEMENT_TYPE = {"components": "process", "external_actors": "actor", "data_stores": "store", FLOWS: "flow"}
TYPED_STRIDE = {"process": "STRIDE", "actor": "SR", "store": "TRID", "flow": "TID"}
