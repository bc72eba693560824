"""How a document is graded, apart from its gold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tmgrade.core.errors import TmgradeError, UnreadableDocumentError
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import RUBRICS, Rubric
from tmgrade.formats.dialects.pack import read_document
from tmgrade.formats.model.fields import check_fields
from tmgrade.gold import Gold
from tmgrade.gold.catalog import Catalog, load_catalog
from tmgrade.grading.matching.known.absent import TURNED_OFF, NoMatcher
from tmgrade.grading.matching.known.result import Matcher


@dataclass(frozen=True)
class Method:
    rubric: Rubric = "full"
    matcher: Matcher | NoMatcher = TURNED_OFF
    catalog: Catalog = field(default_factory=load_catalog)
    limits: Limits = DEFAULT_LIMITS
    # The columns or keys that hold a threat's parts, where the user has named them.
    fields: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_fields(self.fields)


def choose_rubric(named: str | None, systems: Iterable[Gold]) -> Rubric:
    """The rubric that was named. By default `full`, unless no system at hand has an inventory."""
    if named is None:
        with_inventory = [gold.has_inventory for gold in systems]
        return "threats" if with_inventory and not any(with_inventory) else "full"
    for rubric in RUBRICS:
        if rubric == named:
            return rubric
    raise TmgradeError(f"The rubric {quote(str(named))} is not one of {', '.join(RUBRICS)}.")


def fitting_rubric(data: bytes, *, is_json: bool, limits: Limits = DEFAULT_LIMITS) -> Rubric:
    """`full` for a pack document, whole, partial or broken; else the strictest rubric that reads this.

    Runs and the API never ask: a pipeline could escape the pack's rules by changing shape.
    """
    try:
        if "chain_meta" in read_document(data, limits).raw:
            return "full"
        otherwise: Rubric = "full"
    except UnreadableDocumentError:
        otherwise = "full" if is_json else "threats"
    from tmgrade.formats.dialects.registry import foreign_model

    if (model := foreign_model(data, limits)) is None:
        return otherwise
    return "inventory" if any(model.inventory.entries.values()) else "threats"
