"""What the look of a flowchart's node says that it is: its shape, class, icon, name and frames."""

import re
from collections.abc import Iterable
from typing import Literal

from tmgrade.core.text.keys import normalise
from tmgrade.formats.diagrams.readers.flowchart import Vertex
from tmgrade.formats.diagrams.readers.kinds import by_word, kind_by_name
from tmgrade.formats.diagrams.readers.sketch import Kind

Clue = Literal["shape or class", "icon", "name", "the frame around them"]

_BY_SHAPE = by_word(
    external_actors="stadium pill terminal person",
    data_stores="""cyl cylinder database db datastore data-store h-cyl horizontal-cylinder das lin-cyl
        lined-cylinder disk bow-rect bow-tie-rectangle stored-data bucket folder directory win-pane
        window-pane internal-storage""",
)
_BY_CLASS = by_word(
    components="process component",
    external_actors="actor external ext external-entity user person third-party thirdparty",
    data_stores="store datastore data-store database db storage",
)
_CLASS_SUFFIX = re.compile(r"-?(style|class|node|s)$")
_BY_ICON = by_word(
    components="server cog cogs gear gears microchip",
    external_actors="user users person people account male female 👤 👥 🧑 👩 👨 🙋",
    data_stores="database db hdd disk bucket archive warehouse folder 🗄 🗃 🛢 💾 🪣 📁",
)
_ICON = re.compile(r"\bfa[bklrs]?(?::| )fa-([a-z]+)|([\U0001f300-\U0001faff])")
_FRAMES: dict[Kind, re.Pattern[str]] = {
    "external_actors": re.compile(
        r"(third|3rd)-part(y|ies)(-.*)?|((external|outside|untrusted|public)-)*"
        r"(external|outside|internet|saas|users|actors|people|customers|partners|vendors|providers)"
        r"|external-(services?|systems?|apis?|entities|parties|dependencies|integrations|world)"
    ),
    "data_stores": re.compile(r"(data|(data-?)?(stores?|storage)|databases?|persistence)(-(layer|tier))?"),
}


def marked_kind(vertex: Vertex) -> Kind | None:
    """A cylinder is a store whatever its class; other shapes are less telling than a class."""
    by_shape = _BY_SHAPE.get(vertex.shape)
    by_class = next(filter(None, map(_BY_CLASS.get, classes_of(vertex))), None)
    return by_shape if by_shape == "data_stores" else by_class or by_shape


def likely_kind(vertex: Vertex, name: str, frames: Iterable[str]) -> tuple[Kind, Clue] | None:
    """A node's kind and the best clue to it. `frames` are the titles around it, innermost first."""
    pictured, named = _pictured(vertex), kind_by_name(name)
    framed = next(filter(None, map(_framed, frames)), None)
    # Another party's API or server is still external, though its name and icon are a component's.
    if framed == "external_actors":
        pictured, named = (None if kind == "components" else kind for kind in (pictured, named))
    clues: list[tuple[Kind | None, Clue]] = [
        (marked_kind(vertex), "shape or class"),
        (pictured, "icon"),
        (named, "name"),
        (framed, "the frame around them"),
    ]
    return next(((kind, clue) for kind, clue in clues if kind), None)


def classes_of(vertex: Vertex) -> list[str]:
    """Each class, also without an ending such as that of `dbStyle`."""
    return [each for name in map(normalise, vertex.classes) for each in (name, _CLASS_SUFFIX.sub("", name))]


def _pictured(vertex: Vertex) -> Kind | None:
    icons = [word or emoji for word, emoji in _ICON.findall(vertex.label or "")]
    icons += normalise(vertex.icon).split("-")
    return next(filter(None, map(_BY_ICON.get, icons)), None)


def _framed(title: str) -> Kind | None:
    words = normalise(title.partition("(")[0])
    return next((kind for kind, pattern in _FRAMES.items() if pattern.fullmatch(words)), None)
