"""Threats and their review order."""

from collections.abc import Iterator

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.phrasing import quote, snippet
from tmgrade.formats.dialects.pack import Document
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.prose import mentions_rating, rating_in
from tmgrade.grading.rules.references import (
    CONTROL_POINTS,
    ELEMENTS,
    POSITIONS,
    THREAT,
    THREATS,
    repeated,
    spelled,
    unknown,
)

family = PackFamily("threats", __doc__)

_ACTION = f"{THREAT}/action"
_IMPORTANCE = f"{THREAT}/importance"
_REVIEW_POSITION = f"{_IMPORTANCE}/review_position"
_ORDER = "/review_order/*"
_ORDERED_IDS = f"{_ORDER}/threat_id"
_ORDER_PROSE = ("reason", "prerequisite_summary")


def _fixes(doc: Document) -> list[JsonObject]:
    """The actions that change the system."""
    return [action for action in doc.nodes(_ACTION) if action.raw.get("type") in ("mitigate", "eliminate")]


@family.rule("repeated-threat-id", ERROR, over=THREATS.paths)
def repeated_threat_id(doc: Document) -> Iterator[Hit]:
    """Two threats have the same id.

    Why: The review order, the report and reviewers' ratings all find a threat by its id.
    Fix: Number the threats once, after all phases are merged.
    """
    return repeated(doc, THREATS.paths[0])


@family.rule("unknown-referent", ERROR, over=[f"{THREAT}/diagram_referent"], needs=ELEMENTS.paths)
def unknown_referent(doc: Document) -> Iterator[Hit]:
    """A threat points at something that the inventory does not list.

    Why: A threat with no place in the diagram cannot be checked, and earns no coverage.
    Fix: Set `diagram_referent` to the id of one node, flow or boundary of the inventory.
    """
    # Each threat is a finding of its own, since each loses its own credit.
    for hit in unknown(doc, ELEMENTS, f"{THREAT}/diagram_referent"):
        yield Hit(hit.pointer, hit.message, hit.hint, cause=hit.pointer)


@family.rule(
    "unknown-attacker-position", ERROR, over=[THREAT], needs=POSITIONS.paths, after=["missing-adversary"]
)
def unknown_attacker_position(doc: Document) -> Iterator[Hit]:
    """A threat has no `attacker_position`, or one that the adversary does not list.

    Why: Where the attacker must already stand tells a reader how reachable the threat is.
    Fix: Give every threat the id of one of `adversary.positions`.
    """
    yield from unknown(doc, POSITIONS, f"{THREAT}/attacker_position")
    for threat in doc.threats:
        if "attacker_position" not in threat.raw:
            yield Hit(threat.place("attacker_position"), "The threat has no attacker_position.")


@family.rule("unknown-control-point", ERROR, over=[_ACTION], needs=CONTROL_POINTS.paths)
def unknown_control_point(doc: Document) -> Iterator[Hit]:
    """A mitigate or eliminate action is applied at no component, store, flow or boundary.

    Why: A fix needs a place that the team controls. An external actor is not one.
    Fix: Name the element where the control goes, or make the action a transfer.
    """
    points = CONTROL_POINTS.of(doc)
    if points.has_all(doc.columns[f"{_ACTION}/control_point"]):
        return
    for action in _fixes(doc):
        if (point := action.text("control_point")) not in points:
            yield points.miss(action.place("control_point"), point)


@family.rule("blank-validation", ERROR, over=[f"{_ACTION}/validation"])
def blank_validation(doc: Document) -> Iterator[Hit]:
    """The validation of a mitigate or eliminate action has only white space for its detail.

    Why: Without a test, log or fail condition nobody can tell whether the fix works.
    Fix: Say in `action.validation.detail` what is tried and what must happen.
    """
    if not any(map(str.isspace, doc.strings(f"{_ACTION}/validation/detail"))):
        return
    for action in _fixes(doc):
        if not (validation := action.child("validation")).says("detail"):
            yield Hit(validation.place("detail"), "The validation does not say what to check.")


@family.rule("unexplained-importance", ERROR, over=[_IMPORTANCE])
def unexplained_importance(doc: Document) -> Iterator[Hit]:
    """An importance has neither factors nor open questions, or a factor's evidence or source is blank.

    Why: The review order must follow from evidence that a reader can check.
    Fix: Give each factor its evidence and source. If no factor is known, say what is needed in `needs_input`.
    """
    if not all(doc.columns[f"{_IMPORTANCE}/factors"]):
        for importance in doc.nodes(_IMPORTANCE):
            if not (importance.items("factors") or importance.items("needs_input")):
                yield Hit(importance.place("factors"), "The importance has no factors and asks for no input.")
    for field in ("evidence", "source"):
        path = f"{_IMPORTANCE}/factors/*/{field}"
        if any(map(str.isspace, doc.strings(path))):
            blank = (pointer for pointer, text in doc.cells(path) if text.isspace())
            yield from (Hit(pointer, f"The factor's {field} is blank.") for pointer in blank)


@family.rule("repeated-review-position", ERROR, over=[_REVIEW_POSITION], needs=[_REVIEW_POSITION])
def repeated_review_position(doc: Document) -> Iterator[Hit]:
    """Two threats have the same `importance.review_position`.

    Why: The positions are one queue for a reviewer, not a rating that threats can share.
    Fix: Give every threat a position of its own.
    """
    positions = doc.columns[_REVIEW_POSITION]
    if len({each for each in positions if type(each) is int}) == len(positions):
        return
    first: dict[object, JsonObject] = {}
    for importance in doc.nodes(_IMPORTANCE):
        position = importance.raw.get("review_position")
        if type(position) in (int, float) and first.setdefault(position, importance) is not importance:
            holder = snippet(first[position].parent.text("id"))
            yield Hit(importance.place("review_position"), f"{holder} already has this review position.")


@family.rule(
    "review-order-ids",
    ERROR,
    over=["/review_order"],
    needs=[_ORDERED_IDS, *THREATS.paths],
    after=["repeated-threat-id"],
)
def review_order_ids(doc: Document) -> Iterator[Hit]:
    """`review_order` does not list exactly the threats, each once.

    Why: A threat that is left out of the queue is never reviewed.
    Fix: Write one entry for each threat, under the id that the threat already has.
    """
    strays = [*unknown(doc, THREATS, _ORDERED_IDS), *repeated(doc, _ORDERED_IDS)]
    yield from strays
    # A wrong id leaves the right one out, which is no second fault.
    left_out = THREATS.of(doc).spelling.keys() - doc.key_set(_ORDERED_IDS)
    if len(left_out) > len(strays):
        yield Hit("/review_order", f"The review order leaves out {spelled(doc, THREATS.paths[0], left_out)}.")


@family.rule(
    "review-order-positions",
    ERROR,
    over=[_ORDER],
    needs=[f"{_ORDER}/position", _ORDERED_IDS, _REVIEW_POSITION, *THREATS.paths],
    after=["repeated-threat-id", "repeated-review-position", "review-order-ids"],
)
def review_order_positions(doc: Document) -> Iterator[Hit]:
    """A position in `review_order` differs from the threat's own `importance.review_position`.

    Why: The report and the CSV would show two different queues.
    Fix: Copy each position from its threat.
    """
    own = dict(zip(doc.strings(THREATS.paths[0]), doc.columns[_REVIEW_POSITION], strict=False))
    ordered = zip(doc.strings(_ORDERED_IDS), doc.columns[f"{_ORDER}/position"], strict=False)
    for index, (threat_id, position) in enumerate(ordered):
        if own.get(threat_id, position) != position:
            here, there = snippet(str(position)), snippet(str(own[threat_id]))
            message = f"{snippet(threat_id)} is at {here} here, but its review_position is {there}."
            yield Hit(f"/review_order/{index}/position", message, cause="review-order-positions")


@family.rule("review-order-rates-risk", WARNING, over=[_ORDER])
def review_order_rates_risk(doc: Document) -> Iterator[Hit]:
    """`review_order` speaks of likelihood, impact, severity or residual risk.

    Why: The order says what to read first. A diagram gives no grounds for rating a risk.
    Fix: Give the evidence for the position, such as access or a prohibited outcome, and drop the rating.
    """
    keys = set().union(*[entry for entry in doc.columns[_ORDER] if type(entry) is dict])
    prose = [text for field in _ORDER_PROSE for text in doc.strings(f"{_ORDER}/{field}")]
    if not mentions_rating(" ".join([*keys, *prose])):
        return
    for entry in doc.nodes(_ORDER):
        for key, value in entry.raw.items():
            if key in _ORDER_PROSE and (rating := rating_in(entry.text(key))):
                yield Hit(entry.place(key), f"The review order speaks of {rating}.")
            elif value is not None and mentions_rating(key):
                yield Hit(entry.place(), f"The review order has a rating under {quote(key)}.")


@family.rule("padded-threat", WARNING, over=[THREAT])
def padded_threat(doc: Document) -> Iterator[Hit]:
    """A threat repeats an earlier scenario, or carries five STRIDE or six PHANTOM-B letters or more.

    Why: It raises coverage figures and tells a reader nothing. It lowers `unpadded_fraction`.
    Fix: Merge repeats, and keep only the letters that the scenario itself shows.
    """
    for threat, reason in doc.padding.items():
        # The schema has already refused a threat with no scenario at all.
        if threat.text("scenario"):
            yield Hit(threat.place(), f"The threat {reason}.")
