"""What the headings above a node say of it."""

from dataclasses import dataclass, replace
from enum import IntEnum

from tmgrade.core.text.phrasing import snippet
from tmgrade.core.vocabulary import ThreatSeverity
from tmgrade.formats.dialects.generic.headings import ANNOUNCING, NOT_THREATS, names_threats, unnumbered
from tmgrade.formats.dialects.generic.tree import Node
from tmgrade.formats.dialects.generic.values import text_of
from tmgrade.formats.model.values import severity_of, stride_letters

# Every threat of a group repeats it.
_LONGEST_ELEMENT = 300


class Standing(IntEnum):
    """How surely something is a threat of its own. Those of a document's best standing are its threats."""

    STATED = 0
    DERIVED = 1
    SUMMARY = 2
    ASIDE = 3
    GUESSED = 4
    NEVER = 5


@dataclass(frozen=True, slots=True)
class Place:
    """`evident` is the standing of what shows itself to be a threat, and `plain` that of any other entry.

    `aside` is the topic of the section about something else that the place is in, if any.
    """

    evident: Standing = Standing.STATED
    plain: Standing = Standing.GUESSED
    aside: str = ""
    is_announced: bool = False
    stride: str = ""
    element: str = ""
    severity: ThreatSeverity | None = None

    @property
    def is_listing(self) -> bool:
        return self.plain == self.evident

    def listing(self) -> "Place":
        """The same place, where every entry is a threat."""
        return replace(self, plain=self.evident)

    def at_best(self, evident: Standing, plain: Standing) -> "Place":
        return replace(self, evident=max(self.evident, evident), plain=max(self.evident, plain))

    def under(self, node: Node) -> "Place":
        topic, is_listing = node.topic, self.is_listing
        if topic in NOT_THREATS or (topic == "parts" and not is_listing) or (node.grid and self.aside):
            # The sections of "Attack surfaces" may be the threats. A table there is an inventory.
            is_surface = topic == "parts" and "surface" in node.label.lower()
            evident = Standing.DERIVED if is_surface else Standing.ASIDE
            return replace(self.at_best(evident, Standing.NEVER), aside=self.aside or topic or "")
        if topic == "derived" and not (is_listing and self.stride):
            return self.at_best(Standing.DERIVED, Standing.ASIDE if self.aside else Standing.DERIVED)
        if topic == "summary":
            is_listed = names_threats(node.label) or "threat" in node.label.lower()
            return self.at_best(Standing.SUMMARY, Standing.SUMMARY if is_listed else Standing.NEVER)
        if node.stride or topic in (*ANNOUNCING, "rating"):
            return self._announced(node)
        if topic == "model" and self.plain == Standing.GUESSED:
            return self.at_best(Standing.STATED, Standing.DERIVED)
        return self

    def _announced(self, node: Node) -> "Place":
        """Threats may well stand under the parts that they are on, or under "Scope"."""
        reopens = self.aside == "parts" or (node.topic == "threats" and self.aside not in ("", "remedies"))
        place = replace(self, evident=Standing.STATED, aside="") if reopens else self
        severity = None if node.stride else severity_of(node.label)
        place = replace(place, stride=node.stride or self.stride, severity=severity or self.severity)
        is_only_rated = node.topic == "rating" and not node.holds and place.plain > Standing.GUESSED
        return replace(place if place.aside or is_only_rated else place.listing(), is_announced=True)

    def in_group(self, node: Node) -> "Place":
        """With what a group says of all its threats: their element, category or severity."""
        own = {
            each.role: text_of(each)
            for each in reversed(node.children)
            if each.column and not (each.holds or each.topic)
        }
        ends = " to ".join([own["from"], own["to"]]) if "from" in own and "to" in own else ""
        label = "" if node.topic or node.stride or node.column else unnumbered(node.label)
        name = own.get("element") or (own.get("title") if node.kind == "row" else "") or ends or label
        return replace(
            self,
            element=snippet(name, _LONGEST_ELEMENT) or self.element,
            stride=stride_letters(own.get("category", "")) or self.stride,
            severity=severity_of(own.get("severity", "")) or self.severity,
        )
