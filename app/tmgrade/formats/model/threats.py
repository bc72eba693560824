"""A threat model, whatever its dialect."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from tmgrade.core.text.phrasing import listing, quote, snippet
from tmgrade.core.vocabulary import THREAT_SEVERITIES, ThreatSeverity
from tmgrade.formats.diagrams.readers.sketch import Sketch
from tmgrade.formats.model.inventory import Inventory, inventory_of


@dataclass(frozen=True, slots=True)
class Threat:
    """One threat as it was written. `title` and `text` are what it says; a mitigation is never in them."""

    id: str
    title: str = ""
    text: str = ""
    mitigation: str = ""
    severity: ThreatSeverity | None = None
    # Letters, each once and in their alphabet's order.
    stride: str = ""
    cia: str = ""
    # What it is on, as written: free text, or a name in the document's own inventory.
    element: str = ""
    # The normalised id of an entry of that inventory, where the dialect links the two.
    referent: str = ""
    # Its place in the order of review that the document gives, from 0.
    rank: int | None = None
    # A JSON pointer, or words such as `line 41`.
    source: str = ""
    # The named values beside it that it does not keep, such as an owner or a severity on another scale.
    unused: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)

    @property
    def says(self) -> str:
        return "\n".join(filter(None, (self.title, self.text)))


class Remark(NamedTuple):
    """Something that a reader has to tell.

    `unread` is a part that should have held threats and could not be read. `left` is a part that was
    passed over, or a choice between two readings. `unwrapped` names what the answer was taken out of.
    """

    kind: Literal["unread", "left", "unwrapped"]
    message: str


def on_dismissed(threats: Sequence[Threat]) -> list[Remark]:
    """The remark on threats that were left out for their status, if there are any."""
    named = listing(f"{quote(snippet(each.says, 40))} ({each.source})" for each in threats)
    return [Remark("left", f"Left out, as dismissed or not applicable: {named}.")] if threats else []


@dataclass(frozen=True)
class ThreatModel:
    """`threats` are in the document's order, and their ids are unique when normalised."""

    dialect: str
    threats: Sequence[Threat] = ()
    inventory: Inventory = field(default_factory=lambda: inventory_of({}))
    remarks: Sequence[Remark] = ()
    # What the document says that it is about.
    system_id: str = ""
    system_name: str = ""
    # What it says of the system, and the drawing that a tool's inventory was made from.
    description: str = ""
    sketch: Sketch | None = field(default=None, compare=False, repr=False)
    # Whether nothing in the document says that its entries are threats.
    is_guessed: bool = False

    def remarking(self, *remarks: Remark) -> "ThreatModel":
        return replace(self, remarks=[*self.remarks, *remarks])

    @cached_property
    def review_order(self) -> list[int]:
        """The threats' places: by the document's own ranks, else by stated severity, else as written."""

        def urgency(place: int) -> tuple[bool, int, int]:
            rank, severity = self.threats[place].rank, self.threats[place].severity
            return rank is None, rank or 0, -THREAT_SEVERITIES.index(severity) if severity else 1

        return sorted(range(len(self.threats)), key=urgency)
