"""Replicas."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import NODE_CLASSES
from tmgrade.formats.dialects.pack import Document
from tmgrade.gold.model import is_unknown
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.references import ELEMENTS, THREAT, THREATS, unknown

family = PackFamily("replicas", __doc__)

REPLICA = "/replica_coverage/*"
REPLICA_OF = tuple(f"/inventory/{kind}/*/replica_of" for kind in NODE_CLASSES)
_PAIRS = (REPLICA, f"{REPLICA}/inherited_element_pairs/*")
PAIR_IDS = tuple(f"{pair}/{side}_id" for pair in _PAIRS for side in ("representative", "replica"))


@family.rule("unknown-replica", ERROR, over=[REPLICA, *REPLICA_OF], needs=ELEMENTS.paths)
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


@family.rule("missing-divergence-threat", ERROR, over=[REPLICA], needs=THREATS.paths)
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


@family.rule(
    "divergence-threat-elsewhere",
    WARNING,
    over=[f"{REPLICA}/divergence_threat_id"],
    needs=[*PAIR_IDS, f"{THREAT}/diagram_referent"],
    after=["unknown-referent", "unknown-flow-endpoint", "unknown-replica"],
)
def divergence_threat_elsewhere(doc: Document) -> Iterator[Hit]:
    """A replica's divergence threat is not on the replica, on what inherits with it, or on one of its flows.

    Why: Any threat's id would otherwise excuse a replica from STRIDE.
    Fix: Name a threat whose `diagram_referent` is the replica.
    """
    referents = {threat.key("id"): threat.referent for threat in doc.threats}
    for replica in doc.nodes(REPLICA):
        copies = {pair.key("replica_id") for pair in (replica, *replica.rows("inherited_element_pairs"))}
        referent = referents.get(replica.key("divergence_threat_id"))
        if referent and copies.isdisjoint({referent, *doc.flow_ends.get(referent, ())}):
            threat, name = (quote(replica.text(field)) for field in ("divergence_threat_id", "replica_id"))
            yield Hit(replica.place("divergence_threat_id"), f"{threat} is not on the replica {name}.")
