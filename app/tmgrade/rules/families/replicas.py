"""Replicas."""

from collections.abc import Iterator

from tmgrade.document import Document
from tmgrade.gold.model import is_unknown
from tmgrade.rules.model import ERROR, Hit, rule
from tmgrade.rules.references import ELEMENTS, THREATS, unknown
from tmgrade.text.phrasing import quote
from tmgrade.vocabulary import NODE_CLASSES

REPLICA = "/replica_coverage/*"
REPLICA_OF = tuple(f"/inventory/{kind}/*/replica_of" for kind in NODE_CLASSES)
_PAIRS = (REPLICA, f"{REPLICA}/inherited_element_pairs/*")
PAIR_IDS = tuple(f"{pair}/{side}_id" for pair in _PAIRS for side in ("representative", "replica"))


@rule("unknown-replica", ERROR, over=[REPLICA, *REPLICA_OF], needs=ELEMENTS.paths)
def unknown_replica(doc: Document) -> Iterator[Hit]:
    """A replica or its representative is not in the inventory, or both are the same element.

    Why: A replica is excused from STRIDE only because another drawn element was analysed in its place.
    Fix: Name two different inventory ids.
    """
    yield from unknown(doc, ELEMENTS, *PAIR_IDS)
    ids = ELEMENTS.of(doc)
    for path in REPLICA_OF:
        if any(doc.columns[path]):
            for pointer, text in doc.cells(path):
                if text not in ids and not is_unknown(text):
                    yield ids.miss(pointer, text)
    for path in _PAIRS:
        for pair in doc.nodes(path):
            if pair.key("replica_id") == pair.key("representative_id") != "":
                yield Hit(pair.place("replica_id"), f"{quote(pair.text('replica_id'))} is its own replica.")


@rule("missing-divergence-threat", ERROR, over=[REPLICA], needs=THREATS.paths)
def missing_divergence_threat(doc: Document) -> Iterator[Hit]:
    """A replica's `divergence_threat_id` is null, or is no threat's id.

    Why: Copies drift apart. Inheriting an analysis is sound only with a threat that says so.
    Fix: Write a threat about the replica's configuration diverging, and name it here.
    """
    yield from unknown(doc, THREATS, f"{REPLICA}/divergence_threat_id")
    for replica in doc.nodes(REPLICA):
        if replica.raw.get("divergence_threat_id") is None:
            message = f"The replica {quote(replica.text('replica_id'))} names no divergence threat."
            yield Hit(replica.place("divergence_threat_id"), message)
