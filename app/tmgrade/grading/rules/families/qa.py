"""The `qa` flags."""

import json
from collections.abc import Iterator

from tmgrade.core.text.phrasing import listing
from tmgrade.core.vocabulary import FLOWS, NODE_CLASSES
from tmgrade.formats.dialects.pack import Document
from tmgrade.gold.model import is_unknown
from tmgrade.grading.rules.families.phases import status
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.references import ELEMENTS, THREAT

family = PackFamily("qa", __doc__)

_PHASE_FLAGS = {
    "traditional": "traditional_phase_complete",
    "phantom": "phantom_b_complete",
    "abuse": "abuse_cases_complete",
    "operational": "operational_events_complete",
    "composition": "composition_complete",
    "layer": "srf_layer_coverage_complete",
}
_SOURCES_BOUND = "/qa/source_refs_bound"
_FLAG_FOR = {"complete": True, "incomplete": False, "not_applicable": None}


@family.rule(
    "qa-phase-flag",
    ERROR,
    over=["/qa"],
    needs=[f"/{phase}_coverage/status" for phase in _PHASE_FLAGS],
    after=["operational-phase-skipped", "required-phase-skipped"],
)
def qa_phase_flag(doc: Document) -> Iterator[Hit]:
    """A phase's flag in `qa` disagrees with that phase's status.

    Why: Gates read the flags and people read the statuses, and both must get the same answer.
    Fix: Write true for `complete`, false for `incomplete`, and null for `not_applicable`.
    """
    qa = doc.child("qa").raw
    for phase, name in _PHASE_FLAGS.items():
        flag, stated = qa.get(name), status(doc, phase)
        if not stated and flag is True:
            yield Hit(f"/qa/{name}", f"{name} is true, but there is no {phase}_coverage.")
        elif stated in _FLAG_FOR and flag is not _FLAG_FOR[stated]:
            due = json.dumps(_FLAG_FOR[stated])
            yield Hit(f"/qa/{name}", f"{phase}_coverage is {stated}, so {name} must be {due}.")


def _uncovered_crossings(doc: Document) -> str:
    named = {threat.referent for threat in doc.threats}
    bare = [
        flow.id
        for flow in doc.inventory.entries[FLOWS]
        if flow.id_key not in named
        and flow.says("crosses_boundary")
        and named.isdisjoint((flow.key("from"), flow.key("to"), flow.key("crosses_boundary")))
        and not is_unknown(flow.text("crosses_boundary"))
    ]
    return f"no threat is on {listing(bare)} or at either end" if bare else ""


def _unrecorded_replicas(doc: Document) -> str:
    recorded = {replica for _, replica in doc.replica_pairs}
    bare = [
        node.id
        for kind in NODE_CLASSES
        for node in doc.inventory.entries[kind]
        if node.raw.get("replica_of") and node.key("replica_of") in doc.inventory.ids
        if node.id_key not in recorded
    ]
    return f"replica_coverage has no entry for {listing(bare)}" if bare else ""


def _blank_actions(doc: Document) -> str:
    if all(map(str.strip, doc.strings(f"{THREAT}/action/detail"))):
        return ""
    bare = (each.parent.text("id") for each in doc.nodes(f"{THREAT}/action") if not each.says("detail"))
    return f"the action of {listing(bare)} has no detail"


def _no_review_order(doc: Document) -> str:
    return "there is no review_order" if doc.threats and "review_order" not in doc.raw else ""


def _no_track_c(doc: Document) -> str:
    return "Track C did not run" if doc.value("/chain_meta/track_c_applied") is False else ""


# The claims that no other rule tests, each with what would make it plainly false.
_CLAIMS = {
    "boundary_crossings_covered": _uncovered_crossings,
    "replica_coverage_complete": _unrecorded_replicas,
    "actions_complete": _blank_actions,
    "review_order_complete": _no_review_order,
    "vertical_join_valid": _no_track_c,
}


@family.rule(
    "qa-false-claim",
    WARNING,
    over=["/qa"],
    needs=[*ELEMENTS.paths, f"{THREAT}/diagram_referent", "/replica_coverage/*/replica_id"],
    after=["unknown-referent", "unknown-flow-endpoint", "unknown-replica", "stride-silent-remainder"],
)
def qa_false_claim(doc: Document) -> Iterator[Hit]:
    """Another flag in `qa` is true, and the document plainly shows otherwise.

    Why: The flags are the model's own claims. One that is false in fact casts doubt on the rest.
    Fix: Do the work, or set the flag to false and say what is left in `qa.gaps`.
    """
    qa = doc.child("qa").raw
    for name, disproof in _CLAIMS.items():
        if qa.get(name) is True and (fact := disproof(doc)):
            yield Hit(f"/qa/{name}", f"{name} is true, but {fact}.")


@family.rule("sources-not-bound", WARNING, over=[_SOURCES_BOUND], after=["unknown-source", "catalog-version"])
def sources_not_bound(doc: Document) -> Iterator[Hit]:
    """`qa.source_refs_bound` is false.

    Why: The document itself says that some reference does not lead to a source that the run was given.
    Fix: Bind each external reference to the manifest or drop it, and then set the flag to true.
    """
    if doc.value(_SOURCES_BOUND) is False:
        yield Hit(_SOURCES_BOUND, "The document says that its source references are not bound.")
