"""Gathering a tool's threats, its inventory and what was left into one model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.diagrams.readers.draft import lay_out
from tmgrade.formats.diagrams.readers.sketch import Part, Sketch, UnimportableError
from tmgrade.formats.model.inventory import inventory_of
from tmgrade.formats.model.threats import Remark, Threat, ThreatModel, on_dismissed
from tmgrade.formats.model.values import is_dismissal

# How a remark starts that repeats a note of the sketch.
OF_THE_INVENTORY = "In the inventory"

_MOST_OWNERS = 20
_LONGEST_NAME = 300


class Collector:
    """`read_sketch` is for a dialect that has an inventory."""

    def __init__(
        self, document: JsonObject, read_sketch: Callable[[JsonObject], Sketch] | None = None
    ) -> None:
        self._threats: list[Threat] = []
        self._remarks: list[Remark] = []
        self._dismissed: list[Threat] = []
        self.sketch, self._drawn = Sketch(""), None
        try:
            self.sketch = self._drawn = read_sketch(document) if read_sketch else self.sketch
        except UnimportableError as error:
            self.left(f"The inventory was left out. {error.detail}")
        self._layout = lay_out(self.sketch)

    def objects(self, holder: JsonObject, key: str) -> list[JsonObject]:
        """The objects of a list that is or holds threats. Anything else there is remarked on."""
        if not isinstance(holder.raw.get(key), list | None):
            self.unread(f"{holder.at(key)} is not a list.")
        rows = holder.rows(key)
        for row in rows:
            if not row.is_object:
                self.unread(f"{row.pointer} is not an object.")
        return [row for row in rows if row.is_object]

    def parts_at(self, rows: Iterable[JsonObject]) -> list[Part]:
        return [self.sketch.parts[at] for row in rows if (at := row.pointer) in self.sketch.parts]

    def add(self, threat: Threat, on: Sequence[Part] = (), status: str = "") -> None:
        """A threat on several parts names all, and is linked to the first. A dismissed one is left out."""
        if is_dismissal(status):
            self._dismissed.append(threat)
            return
        if status:
            threat = replace(threat, unused=(("status", status), *threat.unused))
        if on:
            named = ", ".join(snippet(part.name, _LONGEST_NAME) for part in dict.fromkeys(on[:_MOST_OWNERS]))
            threat = replace(threat, element=named, referent=self._layout.ids[on[0]])
        if normalise(threat.title) == normalise(threat.text):
            threat = replace(threat, title="")
        self._threats.append(threat)

    def unread(self, message: str) -> None:
        self._remarks.append(Remark("unread", message))

    def left(self, message: str) -> None:
        self._remarks.append(Remark("left", message))

    def model(self, dialect: str, system_name: str = "", description: str = "") -> ThreatModel:
        noted = [Remark("left", _sentence(*note)) for note in self.sketch.notes]
        return ThreatModel(
            dialect,
            self._threats,
            inventory_of(self._layout.lists if self.sketch.nodes else {}),
            list(dict.fromkeys([*self._remarks, *on_dismissed(self._dismissed), *noted])),
            system_name=system_name or self.sketch.title,
            description=description.strip(),
            sketch=self._drawn,
        )


def _sentence(kind: str, message: str) -> str:
    return f"{OF_THE_INVENTORY}, {kind}: {message}"
