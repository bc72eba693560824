"""The names by which the parts of a diagram go, where a label can be read in more than one way."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from tmgrade.core.text.keys import normalise
from tmgrade.formats.diagrams.readers.kinds import is_head_word, kind_by_name
from tmgrade.formats.diagrams.readers.labels import Caption, without_pictographs
from tmgrade.formats.diagrams.readers.sketch import SketchNode, SketchZone

_Part = TypeVar("_Part", SketchNode, SketchZone)


def name_by_captions(captions: Mapping[_Part, Caption]) -> None:
    """The likeliest reading is the name, and the others are aliases. What two share names neither."""
    readings = {part: _readings(caption) for part, caption in captions.items()}
    uses = Counter(key for texts in readings.values() for key in set(map(_key, texts)))
    as_names = Counter(key for texts in readings.values() for key in set(map(_key, texts[:2])))
    for part, (whole, title, subtitle) in readings.items():
        part.name = whole
        if not (normalise(title) and normalise(subtitle)) or as_names[_key(title)] > 1:
            continue
        others: list[str] = [] if is_head_word(subtitle) else [subtitle]
        if not captions[part].may_wrap:
            part.name = title
            others.insert(0, whole)
        elif not kind_by_name(title) == "external_actors" != kind_by_name(whole):
            # `Customer` is somebody, and never short for `Customer Portal`.
            others.insert(0, title)
        part.aliases = [each for each in others if uses[_key(each)] == 1]


def _readings(caption: Caption) -> tuple[str, str, str]:
    subtitle = without_pictographs(caption.subtitle)
    if subtitle.startswith(("(", "[", "«", "<<")) and subtitle.endswith((")", "]", "»", ">>")):
        subtitle = subtitle.strip("()[]«»<> ")
    return without_pictographs(caption.whole), without_pictographs(caption.title), subtitle


def _key(text: str) -> str:
    """Matching takes a plural for its singular."""
    return normalise(text).removesuffix("s")
