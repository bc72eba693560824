"""The document as a whole."""

import re
from collections.abc import Iterator

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.vocabulary import DIAGRAM_FORMATS
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.schema import violations
from tmgrade.gold import Gold
from tmgrade.gold.loading import UNNAMED
from tmgrade.grading.rules.model import ERROR, WARNING, Context, Hit, PackFamily

family = PackFamily("document", __doc__)

VERSION = "/chain_meta/prompt_pack_version"
_OLDER = re.compile(r"v?[0-2](\.|$)")


def from_older_pack(doc: Document) -> bool:
    version = doc.value(VERSION)
    return type(version) in (str, int, float) and _OLDER.match(str(version)) is not None


@family.rule("unreadable-document", ERROR)
def unreadable_document(doc: Document) -> list[Hit]:
    """The input holds no threat model that can be read: it is broken, cut off, or a failed call.

    Why: Nothing is repaired, since a guess at what was meant would be graded as the model's own work.
    Fix: Have the model write one complete document. If it was cut off, raise its output limit.
    """
    # The reader finds this, and `unreadable()` reports it. Whatever reaches the rules was read.
    return []


@family.rule("prompt-pack-version", ERROR)
def prompt_pack_version(doc: Document) -> Iterator[Hit]:
    """The document does not say that prompt pack 3.0 wrote it.

    Why: The rubric is written for that pack. An older one lacks whole sections, which are not listed singly.
    Fix: Run prompt pack 3.0, and set `chain_meta.prompt_pack_version` to the string "3.0".
    """
    version = doc.value(VERSION)
    if from_older_pack(doc):
        absent = [violation.pointer[1:] for violation in violations(doc) if violation.keyword == "required"]
        sections = listing(each for each in absent if "/" not in each)
        message = f"The document is from the older prompt pack {quote(str(version))}, not 3.0."
        yield Hit(VERSION, f"{message} That is why it lacks {sections}." if sections else message)
    elif "chain_meta" not in doc.raw:
        yield Hit(VERSION, "There is no chain_meta, so the document may be from a prompt pack before 3.0.")
    elif version != "3.0":
        stated = quote(version) if type(version) is str else "not given as a string"
        yield Hit(VERSION, f"The prompt pack version is {stated}; it must be '3.0'.")


@family.rule("unwrapped-document", WARNING)
def unwrapped_document(doc: Document) -> Iterator[Hit]:
    """The JSON had to be taken out of a fence, prose, reasoning, a provider's envelope or another wrapper.

    Why: The scores are the same, but a stricter reader further down the pipeline would refuse it.
    Fix: Have the model write the JSON object and nothing else.
    """
    if doc.unwrapped_from:
        yield Hit("", f"The document was taken out of {doc.unwrapped_from}.")


@family.rule_given("no-gold", WARNING)
def no_gold(doc: Document, context: Context) -> Iterator[Hit]:
    """No gold system was found for the document.

    Why: Without gold most metrics are null, and the rules that compare with it are skipped.
    Fix: Name the system with `system_id` or `--system`, or give the document the gold's `system_name`.
    """
    if context.alignment is None:
        yield Hit("/system_name", "No gold system was found, so the inventory is not scored.")


@family.rule_given("system-mismatch", WARNING, when=lambda doc: doc.key("system_id"), needs_gold=True)
def system_mismatch(doc: Document, context: Context) -> Iterator[Hit]:
    """The document's `system_id` names another system than the gold that it was graded against.

    Why: An answer that is filed under the wrong system scores badly, and the model gets the blame.
    Fix: File the prediction under the system that the model was shown, or correct its `system_id`.
    """
    return other_system(doc.text("system_id"), context.gold)


def other_system(named: str, gold: Gold) -> Iterator[Hit]:
    names = ("", normalise(gold.system_id), normalise(gold.system_name))
    if gold.system_id != UNNAMED and normalise(named) not in names:
        yield Hit(
            "/system_id", f"The document is about {quote(named)}, but the gold is {quote(gold.system_id)}."
        )


@family.rule_given("format-mismatch", WARNING, over=["/representation/kind"])
def format_mismatch(doc: Document, context: Context) -> Iterator[Hit]:
    """`representation.kind` is not the format that the prediction was filed under.

    Why: Format invariance means nothing if one format's output stands in for another's.
    Fix: File the prediction under the format that the model was shown, and have it report that format.
    """
    kind = doc.value("/representation/kind")
    if context.format in DIAGRAM_FORMATS and kind in DIAGRAM_FORMATS and kind != context.format:
        yield Hit("/representation/kind", f"The document says {kind}, but its slot is {context.format}.")
