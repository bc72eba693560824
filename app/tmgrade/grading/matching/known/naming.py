"""The names that a threat model and its gold use for the system's elements."""

import re
from collections.abc import Iterable, Sequence

from tmgrade.formats.model.inventory import Inventory
from tmgrade.formats.model.threats import Threat
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.stock import fillers
from tmgrade.grading.matching.known.wording import MOST_CHARACTERS, Names, Wording

_MOST_ENTRIES = 1_000
# Between the ends of a flow, its label, and the items of a list.
_BETWEEN = re.compile(r"[-=]+>|[→↔;:()]")


def names_in(gold: Gold, inventory: Inventory, threats: Sequence[Threat], texts: Iterable[Wording]) -> Names:
    elements = {threat.element[:MOST_CHARACTERS] for threat in threats}
    written = elements | {part for element in elements for part in _BETWEEN.split(element, 4)}
    written |= {name for each in gold.by_key.values() for name in (each.name, *each.aliases)}
    written |= {entry.name for entries in inventory.entries.values() for entry in entries[:_MOST_ENTRIES]}
    return Names({Wording.of(name).key for name in written} | fillers(texts))
