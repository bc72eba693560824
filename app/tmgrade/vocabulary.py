"""The rubric's fixed alphabets and lists."""

from typing import Literal, get_args

Format = Literal["image", "mermaid", "svg"]
FORMATS: tuple[Format, ...] = get_args(Format)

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
