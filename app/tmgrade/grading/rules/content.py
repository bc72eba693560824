"""Known threats. These rules run in every rubric, where the matcher does."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import listing
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.grading.matching.known.result import Matching
from tmgrade.grading.rules.model import WARNING, Family, Hit

family = Family[Matching, ThreatModel]("content", __doc__)


@family.rule("other-language", WARNING, needs_gold=True)
def other_language(matching: Matching) -> Iterator[Hit]:
    """Some threats or known threats are not in English, the one language that the matcher reads.

    Why: A known threat that it does not find stays unjudged, so the figures about content are null.
    Fix: Ask for threats in English, or have a judge give the verdicts.
    """
    if matching.other_language:
        yield Hit("", matching.other_language)


@family.rule("too-much-to-match", WARNING, needs_gold=True)
def too_much_to_match(matching: Matching) -> Iterator[Hit]:
    """There are more threats, or more text, than the matcher reads.

    Why: A known threat that it does not find stays unjudged, so the figures about content are null.
    Fix: Ask for fewer and shorter threats, or have a judge give the verdicts.
    """
    if matching.over_limit:
        yield Hit("", matching.over_limit)


@family.rule_given("copied-known-threat", WARNING, needs_gold=True)
def copied_known_threat(matching: Matching, model: ThreatModel) -> Iterator[Hit]:
    """A threat has a known threat's own words.

    Why: The answers may have reached the model, and then its recall says nothing.
    Fix: Keep `threats.json` out of the prompt, and out of anything that the pipeline can read.
    """
    if matching.copies:
        ids = listing(model.threats[n].id for n in matching.copies)
        yield Hit("", f"These threats copy the words of known threats: {ids}.")
