"""Track B (accountability) and Track C (sector obligations)."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.phrasing import did_you_mean, listing, quote
from tmgrade.core.text.words import lacking
from tmgrade.formats.dialects.pack import Document
from tmgrade.grading.rules.families.phases import status
from tmgrade.grading.rules.model import ERROR, WARNING, Context, Hit, PackFamily
from tmgrade.grading.rules.references import THREAT, partition_faults

family = PackFamily("tracks", __doc__)

SRF = f"{THREAT}/srf"
EXPECTED_LAYERS = "/layer_coverage/expected_layers/*"
_LAYER_LISTS = (EXPECTED_LAYERS, "/layer_coverage/considered_layers/*", "/layer_coverage/remaining_layers/*")
_SLUGS = (f"{SRF}/join/ai_exchange_slug", f"{THREAT}/citations/ai_exchange_slug")
_ASSIGNED = ("layer", "persona", "party")
_JOINED_BY = ("crosswalk_id", "external_ref", "ai_exchange_slug")
_TRACK_B = "/chain_meta/track_b_applied"
_TRACK_C = "/chain_meta/track_c_applied"
_MODEL = "/review_context/operating_model"
_DUTIES = (f"{THREAT}/vertical/obligations/*", f"{THREAT}/vertical/control_candidates/*")
_AUTHORITY = f"{THREAT}/vertical/acceptance_authority"


def track_b(doc: Document) -> bool:
    return doc.value(_TRACK_B) is True


def track_c(doc: Document) -> bool:
    return doc.value(_TRACK_C) is True


def _track_b_complete(doc: Document) -> bool:
    return track_b(doc) and status(doc, "layer") == "complete"


def _in_catalog(doc: Document, text: str, known: Collection[str]) -> str | None:
    """The catalog's own spelling of an id."""
    if text in known:
        return text
    return next((each for each in sorted(known) if doc.keys[each] == doc.keys[text]), None)


def _not_in_catalog(doc: Document, path: str, known: Collection[str], noun: str) -> Iterator[Hit]:
    strangers = {text for text in set(doc.strings(path)) if text and not _in_catalog(doc, text, known)}
    for pointer, text in doc.cells(path) if strangers else ():
        if text in strangers:
            yield Hit(pointer, f"{quote(text)} is no {noun}.", partial(_near, text, known))


def _near(text: str, known: Collection[str]) -> str:
    return did_you_mean(text, sorted(known)).strip()


@family.rule(
    "srf-without-track-b",
    ERROR,
    over=[SRF],
    needs=[_TRACK_B, "/layer_coverage"],
    after=["prompt-pack-version"],
)
def srf_without_track_b(doc: Document) -> Iterator[Hit]:
    """A threat assigns accountability, though Track B was neither applied nor left openly incomplete.

    Why: Without that track's catalog and layer coverage, the assignment is the model's guess.
    Fix: Leave `srf` out in Track A. Or run Track B, set `track_b_applied` and write `layer_coverage`.
    """
    # A track that stopped short says so in its coverage, and keeps what it assigned.
    if not track_b(doc) and status(doc, "layer") != "incomplete":
        for srf in doc.nodes(SRF):
            if any(map(srf.says, _ASSIGNED)):
                yield Hit(srf.place(), "The threat has srf, but chain_meta does not say that Track B ran.")


@family.rule("layer-coverage", ERROR, over=["/layer_coverage"], needs=_LAYER_LISTS)
def layer_coverage(doc: Document) -> Iterator[Hit]:
    """The considered and remaining layers do not share out the expected ones, or `complete` is untrue.

    Why: A layer that nobody looked at has no accountable party.
    Fix: Put each expected layer in exactly one list, and say `complete` only when none remains.
    """
    faults = list(partition_faults(doc, "/layer_coverage", EXPECTED_LAYERS, "layers"))
    yield from faults
    if not faults and status(doc, "layer") == "complete":
        says = "Layer coverage says complete"
        if not doc.columns[EXPECTED_LAYERS]:
            yield Hit("/layer_coverage/expected_layers", f"{says}, but it expects no layers.")
        elif remaining := listing(doc.strings(_LAYER_LISTS[2])):
            yield Hit("/layer_coverage/remaining_layers", f"{says}, but {remaining} remains.")


@family.rule("srf-unassigned", ERROR, over=[SRF], when=_track_b_complete)
def srf_unassigned(doc: Document) -> Iterator[Hit]:
    """Track B says complete, but a threat's `srf` has no layer, persona or party.

    Why: The track exists to name one accountable party for the threat.
    Fix: Fill in all three, or set `layer_coverage.status` to `incomplete`.
    """
    for srf in doc.nodes(SRF):
        if empty := [field for field in _ASSIGNED if not srf.raw.get(field)]:
            yield Hit(srf.place(empty[0]), f"Track B says complete, but the srf has no {listing(empty)}.")


@family.rule_given("unknown-persona", ERROR, over=[f"{SRF}/persona"])
def unknown_persona(doc: Document, context: Context) -> Iterator[Hit]:
    """`srf.persona` is not in the catalog.

    Why: Accountability can be compared across systems only under the framework's own personas.
    Fix: Use the id of a core persona or a sector specialization. `--catalog` loads a newer catalog.
    """
    return _not_in_catalog(doc, f"{SRF}/persona", context.catalog.personas, "persona of the catalog")


@family.rule_given("unknown-slug", ERROR, over=_SLUGS)
def unknown_slug(doc: Document, context: Context) -> Iterator[Hit]:
    """An `ai_exchange_slug` is not the id of a catalog threat that has an AI Exchange page.

    Why: The slug becomes a link. Other ids of the catalog, such as `dsgai02`, have no such page.
    Fix: Use an AI Exchange id from the catalog, or null.
    """
    for path in _SLUGS:
        yield from _not_in_catalog(doc, path, context.catalog.slugs, "AI Exchange slug")


@family.rule_given("copied-persona", ERROR, over=[f"{SRF}/join"], needs=[_MODEL], after=["unknown-persona"])
def copied_persona(doc: Document, context: Context) -> Iterator[Hit]:
    """A persona is marked as copied from the catalog, which says otherwise for this operating model.

    Why: `copied_from_threats_json` tells a reader that the assignment needs no review.
    Fix: Copy the persona for `review_context.operating_model`, or set the flag to false.
    """
    catalog, model = context.catalog, doc.child("review_context").text("operating_model")
    for join in doc.nodes(f"{SRF}/join"):
        if join.raw.get("copied_from_threats_json") is not True:
            continue
        cited = join.text("ai_exchange_slug")
        if not cited:
            yield Hit(join.place("ai_exchange_slug"), "The persona is marked as copied, but from no slug.")
        elif slug := _in_catalog(doc, cited, catalog.slugs):
            yield from _wrong_copy(doc, join.parent, slug, model, catalog.accountability.get(slug, {}))


@family.rule_given(
    "joined-persona",
    WARNING,
    over=[f"{SRF}/join/matched"],
    needs=[_MODEL],
    after=["unknown-persona", "copied-persona"],
)
def joined_persona(doc: Document, context: Context) -> Iterator[Hit]:
    """A `join` says that it matched a catalog threat, whose persona for this operating model is another.

    Why: `matched` tells a reader that the assignment was looked up, and needs no review.
    Fix: Copy the persona of the entry in `crosswalk_id`, or set `matched` to false.
    """
    entries, model = context.catalog.accountability, doc.child("review_context").text("operating_model")
    for join in doc.nodes(f"{SRF}/join"):
        if join.raw.get("matched") is not True:
            continue
        cited = [text for field in _JOINED_BY for text in _texts_in(join.raw.get(field)) if text.strip()]
        if not cited:
            yield Hit(join.place("crosswalk_id"), "The join is marked as matched, but to no entry.")
        # An id that the catalog lacks may be from another crosswalk that the run was given.
        elif entry := next(filter(None, (_in_catalog(doc, text, entries) for text in cited)), None):
            yield from _wrong_copy(doc, join.parent, entry, model, entries[entry])


def _wrong_copy(
    doc: Document, srf: JsonObject, slug: str, model: str, personas: dict[str, str]
) -> Iterator[Hit]:
    known = _in_catalog(doc, model, personas)
    if known is None:
        message = f"A persona is marked as copied, but the catalog has no operating model {quote(model)}."
        yield Hit(_MODEL, message, f"For {slug} it has {listing(personas) or 'none'}.", (_MODEL, slug))
    elif srf.text("persona") and srf.key("persona") != doc.keys[personas[known]]:
        message = f"For {slug} under {known}, the catalog's persona is {quote(personas[known])}."
        yield Hit(srf.place("persona"), message)


@family.rule(
    "track-c-prerequisites",
    ERROR,
    when=lambda doc: track_c(doc) or any(doc.columns[path] for path in _DUTIES),
    needs=[_TRACK_B, "/layer_coverage/status", "/vertical_context", "/review_context/vertical_ids"],
    after=["prompt-pack-version"],
)
def track_c_prerequisites(doc: Document) -> Iterator[Hit]:
    """Track C is used without a complete Track B, a vertical, or source rows.

    Why: An obligation needs an accountable party, a sector, and a supplied text to come from.
    Fix: Complete Track B, set `review_context.vertical_ids` and inject the source rows; or drop Track C.
    """
    vertical = doc.child("vertical_context")
    if not _track_b_complete(doc):
        yield Hit("/layer_coverage/status", "Track C is used, but Track B is not complete.")
    if not doc.columns["/review_context/vertical_ids/*"]:
        yield Hit("/review_context/vertical_ids", "Track C is used, but there are no vertical_ids.")
    if not (_filled(vertical.raw.get("source_rows")) or _filled(vertical.raw.get("source_ids"))):
        yield Hit("/vertical_context/source_rows", "Track C is used, but there are no source rows.")


@family.rule("unsourced-obligation", ERROR, over=_DUTIES)
def unsourced_obligation(doc: Document) -> Iterator[Hit]:
    """An obligation or candidate control lacks its source id or its applicability evidence.

    Why: A duty that cannot be traced to a supplied text may be invented.
    Fix: Write it as an object with a manifest `source_id` and `applicability_evidence`.
    """
    for path in _DUTIES:
        for pointer, _ in doc.cells(path) if doc.strings(path) else ():
            yield Hit(pointer, "This is bare text, with no source_id or applicability_evidence.")
        for duty in doc.nodes(path):
            if not duty.says("source_id"):
                yield Hit(duty.place("source_id"), "This has no source_id.")
            elif not _filled(duty.raw.get("applicability_evidence")):
                yield Hit(duty.place("applicability_evidence"), "This has no applicability_evidence.")


@family.rule("unsourced-authority", WARNING, when=lambda doc: doc.strings(_AUTHORITY))
def unsourced_authority(doc: Document) -> Iterator[Hit]:
    """A threat names an acceptance authority that no source row names.

    Why: Who may accept a risk is for the source to say.
    Fix: Leave `acceptance_authority` null unless a source row names one.
    """
    rows = " | ".join(_texts_in(doc.value("/vertical_context/source_rows")))
    absent = lacking(rows, {_title(text) for text in doc.strings(_AUTHORITY)})
    for pointer, text in doc.cells(_AUTHORITY):
        if _title(text) in absent:
            yield Hit(pointer, f"No source row names {quote(text)}.")


def _title(authority: str) -> str:
    return authority.lower().removeprefix("the ")


def _texts_in(value: Any) -> Iterator[str]:
    """Every string in a value whose shape the schema leaves open."""
    if type(value) is str:
        yield value
    elif type(value) in (dict, list):
        for item in value.values() if type(value) is dict else value:
            yield from _texts_in(item)


def _filled(value: Any) -> bool:
    return bool(value.strip()) if type(value) is str else any(map(str.strip, _texts_in(value)))
