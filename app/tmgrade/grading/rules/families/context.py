"""The review's context and its adversary."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.vocabulary import BOUNDARIES
from tmgrade.formats.dialects.pack import Document
from tmgrade.grading.rules.model import ERROR, Hit, PackFamily
from tmgrade.grading.rules.references import CLAIMS, ELEMENTS, MEMBERS, unknown

family = PackFamily("context", __doc__)

_SUPPLIED = tuple(
    f"/review_context/{name}/*"
    for name in ("critical_assets", "prohibited_outcomes", "continuity_safety_constraints")
)
_CLAIM_REFERENCES = (
    "/review_context/profile_confirmation/evidence_ref",
    *(f"{path}/evidence_refs/*" for path in _SUPPLIED),
)
_ASSET_REFERENTS = "/review_context/critical_assets/*/diagram_referents/*"
_ZONES = "/adversary/positions/*/zone"


def _any_text(doc: Document, path: str) -> bool:
    return any(map(str.strip, doc.strings(path)))


@family.rule("unidentified-representation", ERROR, over=["/representation"])
def unidentified_representation(doc: Document) -> Iterator[Hit]:
    """`representation` has neither a version nor a source id.

    Why: A threat model holds for one drawing, and a reader must be able to tell which.
    Fix: Set `representation.version` or `source_id`. The word `unknown` is accepted.
    """
    representation = doc.child("representation")
    if not (representation.says("version") or representation.says("source_id")):
        yield Hit("/representation/version", "The representation has neither a version nor a source_id.")


@family.rule("unattributed-context", ERROR, over=_SUPPLIED)
def unattributed_context(doc: Document) -> Iterator[Hit]:
    """A critical asset, prohibited outcome or constraint cites no evidence.

    Why: Context comes from the operator or the diagram. Without a source it may be the model's invention.
    Fix: Cite a `claim_evidence` id in `evidence_refs`, or leave the item out.
    """
    for path in _SUPPLIED:
        for item in doc.nodes(path):
            if not item.items("evidence_refs"):
                yield Hit(item.place("evidence_refs"), f"{quote(item.text('id'))} cites no evidence.")


@family.rule("unknown-claim", ERROR, over=_CLAIM_REFERENCES, needs=CLAIMS.paths)
def unknown_claim(doc: Document) -> Iterator[Hit]:
    """The review context cites evidence that is not in its `claim_evidence`.

    Why: A citation that leads nowhere attributes nothing.
    Fix: Cite the id of a claim, and add the claim with its reference if it is absent.
    """
    return unknown(doc, CLAIMS, *_CLAIM_REFERENCES)


@family.rule("unknown-asset-referent", ERROR, over=[_ASSET_REFERENTS], needs=ELEMENTS.paths)
def unknown_asset_referent(doc: Document) -> Iterator[Hit]:
    """A critical asset is placed on something that the inventory does not list.

    Why: Threats reach an asset through the elements that hold it.
    Fix: Use inventory ids in `diagram_referents`, or an empty list for an asset that is not drawn.
    """
    return unknown(doc, ELEMENTS, _ASSET_REFERENTS)


@family.rule("missing-claim-boundary", ERROR, needs=["/claim_boundary/does_not_claim/*"])
def missing_claim_boundary(doc: Document) -> Iterator[Hit]:
    """`claim_boundary` is absent, or its `does_not_claim` or `box` is empty.

    Why: A review of a drawing is easily mistaken for assurance about the running system.
    Fix: Say in `box` what was reviewed, and list in `does_not_claim` what the review does not speak for.
    """
    paths = {"does_not_claim": "/claim_boundary/does_not_claim/*", "box": "/claim_boundary/box"}
    empty = [name for name, path in paths.items() if not _any_text(doc, path)]
    if "claim_boundary" not in doc.raw:
        yield Hit("/claim_boundary", "There is no claim_boundary.")
    elif empty:
        yield Hit(f"/claim_boundary/{empty[0]}", f"The claim boundary says nothing in {' or '.join(empty)}.")


@family.rule("missing-adversary", ERROR)
def missing_adversary(doc: Document) -> Iterator[Hit]:
    """There is no `adversary`, or it has no positions for the threats and zones to use.

    Why: A threat can be judged only against an attacker who stands somewhere.
    Fix: Write `adversary` with its assumptions, and a position for each drawn zone.
    """
    if "adversary" not in doc.raw:
        yield Hit("/adversary", "There is no adversary.")
    elif not doc.columns["/adversary/positions/*"] and (doc.threats or doc.inventory.entries[BOUNDARIES]):
        yield Hit("/adversary/positions", "The adversary has no positions.")


@family.rule("missing-assumptions", ERROR, over=["/adversary"], needs=["/adversary/assumptions/*"])
def missing_assumptions(doc: Document) -> Iterator[Hit]:
    """`adversary.assumptions` is absent or empty.

    Why: What the attacker is taken to be able to do decides which threats are real.
    Fix: State at least one assumption about the attacker.
    """
    if not _any_text(doc, "/adversary/assumptions/*"):
        yield Hit("/adversary/assumptions", "The adversary has no assumptions.")


@family.rule(
    "uncovered-zone",
    ERROR,
    over=["/inventory/trust_boundaries/*"],
    needs=[_ZONES, *MEMBERS.paths, "/inventory/trust_boundaries/*/contains/*"],
    after=["missing-adversary"],
)
def uncovered_zone(doc: Document) -> Iterator[Hit]:
    """A drawn boundary has no attacker position in it or on one of its members.

    Why: Threats that start inside that zone were never looked for.
    Fix: Add a position whose `zone` is the boundary's id.
    """
    entries = doc.inventory.entries
    zones = doc.key_set(_ZONES)
    if bare := [each for each in entries[BOUNDARIES] if each.id_key not in zones]:
        named = {each.id_key for kind in entries.values() for each in kind if each.name_key in zones}
        occupied = _with_enclosing(doc, zones | named)
        if names := listing(each.id for each in bare if each.id_key not in occupied):
            yield Hit("/adversary/positions", f"No attacker position is in {names}.")


def _with_enclosing(doc: Document, places: set[str]) -> set[str]:
    """These places, and every boundary around one of them at any depth."""
    around: dict[str, list[str]] = {}
    for boundary in doc.inventory.entries[BOUNDARIES]:
        for member in boundary.texts("contains"):
            around.setdefault(doc.keys[member], []).append(boundary.id_key)
    found, waiting = set(places), list(places)
    while waiting:
        outer = around.pop(waiting.pop(), [])
        found.update(outer)
        waiting += outer
    return found
