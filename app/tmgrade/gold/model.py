"""A gold system, indexed for matching."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from tmgrade.core import bundled
from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import BOUNDARIES, ELEMENT_CLASSES, FLOWS, LLM_COMPONENTS, NODE_CLASSES
from tmgrade.formats.diagrams.mermaid import flowchart
from tmgrade.formats.diagrams.picture import Picture, UndrawableError
from tmgrade.gold.known import KnownThreat

# What an operator would tell a pipeline. None of it gives away the inventory.
CONTEXT_KEYS = (
    "system_name",
    "perspective",
    "review_profile_hint",
    "operating_model_hint",
    "vertical_ids",
    "jurisdictions",
    "critical_assets",
    "prohibited_outcomes",
    "continuity_safety_constraints",
)
DEFAULT_SUITE = "default"
_UNKNOWN = frozenset(
    {"", "unknown", "n-a", "na", "none", "null", "tbd", "todo", "unspecified", "undisclosed", "unavailable"}
    | {
        f"not-{word}"
        for word in ("applicable", "available", "known", "provided", "shown", "specified", "stated")
    }
)


def is_unknown(text: str) -> bool:
    """Whether a supplier, product or version is a placeholder."""
    return normalise(text) in _UNKNOWN


@dataclass(frozen=True, eq=False, slots=True)
class Element:
    """A gold node, flow or boundary. `source`, `target` and `replica_of` are normalised ids."""

    kind: str
    id: str
    name: str
    id_key: str
    name_key: str
    source: str
    target: str
    crosses: bool
    replica_of: str
    # Other names that count as `name`, as written.
    aliases: tuple[str, ...] = ()

    @classmethod
    def of(cls, kind: str, raw: dict[str, Any]) -> "Element":
        name = raw.get("label" if kind == FLOWS else "name", "")
        source, target = (normalise(raw[end]) if kind == FLOWS else "" for end in ("from", "to"))
        crosses, replica_of = bool(raw.get("crosses_boundary")), normalise(raw.get("replica_of") or "")
        return cls(
            kind,
            raw["id"],
            name,
            normalise(raw["id"]),
            normalise(name),
            source,
            target,
            crosses,
            replica_of,
            _aliases(raw),
        )

    @property
    def title(self) -> str:
        return self.name or self.id


class Gold:
    """One system. Made by `load_gold` or `parse_gold`, which check it first."""

    def __init__(
        self,
        inventory: dict[str, Any],
        contract: dict[str, Any] | None = None,
        threats: dict[str, Any] | None = None,
        description: str | None = None,
        diagram: str | None = None,
    ) -> None:
        self.inventory = inventory
        self.contract = contract
        self.threats = threats
        # The design document; and for want of that and of an inventory, its authors' own Mermaid diagram.
        self.description = description
        self._diagram = diagram
        # Where it was loaded from, which is where its description and diagrams are.
        self.folder: Path | None = None
        # Known threats have a hash of their own, so that adding them leaves the inventory's as it was.
        self.sha256 = _hash(_packed([inventory, contract]))
        self.known_threats = [KnownThreat.of(raw) for raw in (threats or {}).get("threats", ())]
        self.ruled_out = [KnownThreat.of(raw) for raw in (threats or {}).get("ruled_out", ())]
        self.threats_sha256 = _hash(_packed(threats)) if self.known_threats or self.ruled_out else None
        self.description_sha256 = _hash(_packed(description)) if description else None
        # The whole is stored and pinned under `key`, which absent parts at the end do not change.
        parts = [inventory, contract, threats, description, diagram]
        while len(parts) > 2 and not parts[-1]:
            parts.pop()
        self.packed = _packed(parts)
        self.key = _hash(self.packed)
        self.system_id: str = inventory["system_id"]
        self.system_name: str = inventory["system_name"]
        self.workflow: dict[str, Any] = inventory.get("workflow_expectations", {})
        self.suite = str(inventory.get("suite", DEFAULT_SUITE))
        self.private = inventory.get("private") is True
        self.artifact_only = inventory.get("review_profile_hint") == "artifact-only"
        self.expects_zero_threats = bool(contract and contract.get("expect_zero_threats"))

        self.elements = {
            kind: [Element.of(kind, raw) for raw in inventory.get(kind, ())] for kind in ELEMENT_CLASSES
        }
        if inventory.get("missing_trust_boundaries"):
            self.elements[BOUNDARIES] = []
        self.flows = self.elements[FLOWS]
        self.nodes = _by_key(node for kind in NODE_CLASSES for node in self.elements[kind])
        self.by_key = _by_key(self.elements[BOUNDARIES]) | _by_key(self.flows) | self.nodes
        self.llm_components = [self.nodes[normalise(node)] for node in inventory.get(LLM_COMPONENTS, ())]

    @property
    def has_inventory(self) -> bool:
        return bool(self.nodes)

    @cached_property
    def task(self) -> str | None:
        """What a threat model of it is written from: the design document, else the Mermaid diagram."""
        if self.description or not self.has_inventory:
            return self.description or self._diagram
        try:
            return flowchart(Picture(self.inventory))
        except UndrawableError:
            return None

    @property
    def needs_matcher(self) -> bool:
        """Whether there is anything to hold a threat's words against. Otherwise no model loads."""
        return bool(self.known_threats or self.ruled_out or self.description)

    def element(self, gold_id: str) -> Element:
        """The node, else flow, else boundary with this id."""
        return self.by_key[normalise(gold_id)]

    @property
    def context(self) -> dict[str, Any]:
        """The operator context that a pipeline is given beside the diagram."""
        return {key: self.inventory[key] for key in CONTEXT_KEYS if key in self.inventory}

    @property
    def unread_keys(self) -> list[str]:
        """Keys that look like expectations but that no check reads."""
        known = bundled.schema("gold")["properties"]
        workflow = known["workflow_expectations"]["properties"]
        return sorted(
            [key for key in self.inventory if key not in known]
            + [f"workflow_expectations.{key}" for key in self.workflow if key not in workflow]
        )

    def __reduce__(self) -> tuple[Callable[[bytes], "Gold"], tuple[bytes]]:
        return unpack_gold, (self.packed,)

    def __repr__(self) -> str:
        return f"<Gold {self.system_id} {self.sha256[:12]}>"


@lru_cache(maxsize=512)
def unpack_gold(packed: bytes) -> Gold:
    """A gold system from its `packed` bytes. Not checked again: stored gold opens under any later rules."""
    return Gold(*json.loads(packed))


@lru_cache(maxsize=512)
def with_description(gold: Gold, other: Gold | None) -> Gold:
    """`gold`, given the design document of `other` if it has none and their inventories are the same."""
    if gold.description or not (other and other.description and other.sha256 == gold.sha256):
        return gold
    return Gold(gold.inventory, gold.contract, gold.threats, other.description)


def _aliases(raw: dict[str, Any]) -> tuple[str, ...]:
    # Stored gold is not checked again, and older gold may hold anything under this key.
    listed = raw.get("aliases")
    return tuple(each for each in listed if isinstance(each, str)) if isinstance(listed, list) else ()


def _packed(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _hash(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest()


def _by_key(elements: Iterable[Element]) -> dict[str, Element]:
    return {element.id_key: element for element in elements}
