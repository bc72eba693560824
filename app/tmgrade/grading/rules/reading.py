"""Any dialect. These rules are all that the rubrics `inventory` and `threats` ask of a document."""

from collections.abc import Iterator
from typing import Literal

from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.grading.rules.model import ERROR, WARNING, Family, Hit

family = Family[ThreatModel, Rubric]("reading", __doc__)


@family.rule("partly-read", ERROR)
def partly_read(model: ThreatModel) -> Iterator[Hit]:
    """A part that should hold threats could not be read.

    Why: The figures cover only what was read, so they may be too low.
    Fix: Mend the part that the message names. `tmgrade read FILE` shows what was read.
    """
    return _remarks(model, "unread")


@family.rule("threat-without-text", ERROR)
def threat_without_text(model: ThreatModel) -> Iterator[Hit]:
    """A threat has neither a title nor a description.

    Why: It states nothing, and a reviewer cannot rate it.
    Fix: Say what the threat is, under a name such as `description`, or remove it.
    """
    for threat in model.threats:
        if not threat.says.strip():
            yield Hit("", f"The threat {quote(threat.id)} ({threat.source}) has no text.")


@family.rule("part-left-out", WARNING)
def part_left_out(model: ThreatModel) -> Iterator[Hit]:
    """A part was taken for something other than threats, or could be read in two ways.

    Why: If it does hold threats, they earn nothing.
    Fix: Check with `tmgrade read FILE` that what was read is what was meant.
    """
    return _remarks(model, "left")


@family.rule_given("no-inventory", WARNING)
def no_inventory(model: ThreatModel, rubric: Rubric) -> Iterator[Hit]:
    """The rubric is `inventory`, and the document has none.

    Why: The inventory's metrics are 0 for it.
    Fix: Send a dialect that has an inventory, or use the rubric `threats`.
    """
    if rubric == "inventory" and not any(model.inventory.entries.values()):
        yield Hit("", "The document lists no nodes, flows or boundaries.")


def _remarks(model: ThreatModel, kind: Literal["unread", "left"]) -> Iterator[Hit]:
    return (Hit("", remark.message) for remark in model.remarks if remark.kind == kind)
