"""What a flowchart draws for its reader, and is no part of the system: keys, notes, titles and spacers."""

import re
from collections import defaultdict

from tmgrade.core.text.keys import normalise
from tmgrade.formats.diagrams.picture import KEY_TITLE
from tmgrade.formats.diagrams.readers.flowchart import Flowchart, Link, Vertex
from tmgrade.formats.diagrams.readers.kinds import kind_by_name
from tmgrade.formats.diagrams.readers.labels import caption_of, label_text
from tmgrade.formats.diagrams.readers.looks import classes_of, marked_kind

# `Colour key` is one, and `Key management` and `Signing key` are not.
_KEY = re.compile(
    r"((diagram|colou?r|symbol|shape|arrow|line|flow|map)s?-)?(key|l[eé]gende?s?|leyenda|notation)"
    r"(-(to|of|for)-.*)?|legend-.*|.*-legend"
)
_NOTES = re.compile(r"(\w+-)?(notes|remarks|assumptions|annotations)")
_PARTS_OF_A_TITLE = re.compile(r"[/:(&,|\u2013\u2014]| - | and ")
_NOTE_SHAPES = {"comment", "brace", "brace-l", "brace-r", "braces", "text", "note"}
_NOTE_CLASSES = {"note", "comment", "annotation", "remark", "callout", "todo", "legend"}
_NOTE_WORD = r"notes?|todo|fixme|nb|n\.b\.|warning|caution|important|tip|remark|assumptions?|legend"
_NOTE_TEXT = re.compile(rf"\W*+(?:{_NOTE_WORD})(?: ?\d+)?(?:\s*:| [-\u2013\u2014] )", re.IGNORECASE)
_NOTE_SIGNS = ("\u26a0", "\u2139", "\U0001f4a1", "\U0001f4dd", "\U0001f4cc")
_NOTE_ID = re.compile(r"(.*-)?(note|comment|remark|annotation)(-.*|\d*)|title|legend|key")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORDS_IN_A_NAME = 3


def find_keys(chart: Flowchart) -> dict[str, set[str]]:
    """Each subgraph that is a key or holds remarks, with the ids in it. None has an arrow to the rest."""
    titles = {key: label_text(each.title) for key, each in chart.subgraphs.items()}
    # In a diagram of ours, any other frame is a boundary, whatever it is called.
    is_ours = titles.get("legend") == KEY_TITLE
    named = {"legend"} if is_ours else {key for key, title in titles.items() if _names_a_key(key, title)}
    holder = {
        member: outer
        for member in (*chart.subgraphs, *chart.parents)
        for outer in (member, *chart.around(member))
        if outer in named
    }
    in_use = {
        holder.get(end)
        for link in chart.links
        if holder.get(link.source) != holder.get(link.target) and not _only_places(link, named)
        for end in link[:2]
    }
    held = defaultdict(set)
    for member, outer in holder.items():
        if outer not in in_use:
            held[outer].add(member)
    is_everything = all(key in holder for key in chart.vertices)
    return {key: ids for key, ids in held.items() if not is_everything or normalise(key) == "legend"}


def find_notes(chart: Flowchart) -> dict[str, list[Link]]:
    """Each vertex that is a note, with its links."""
    links = defaultdict(list)
    for link in chart.links:
        for end in link[:2] if link.heads != "invisible" else ():
            links[end].append(link)
    return {
        key: links[key]
        for key, vertex in chart.vertices.items()
        if key not in chart.subgraphs and _is_note(key, vertex, links[key])
    }


def _names_a_key(key: str, title: str) -> bool:
    parts = map(normalise, _PARTS_OF_A_TITLE.split(title))
    return normalise(key) == "legend" or any(_KEY.fullmatch(each) or _NOTES.fullmatch(each) for each in parts)


def _only_places(link: Link, keys: set[str]) -> bool:
    """Whether a link is there to put a key beside the diagram."""
    return link.heads == "invisible" or (_only_points(link) and not keys.isdisjoint(link[:2]))


def _only_points(link: Link) -> bool:
    return (link.dotted or link.heads == "none") and not link.label


def _is_note(key: str, vertex: Vertex, links: list[Link]) -> bool:
    """A shape or class settles it. Words alone do not make a note of something that data flows through."""
    if vertex.shape in _NOTE_SHAPES or _NOTE_CLASSES.intersection(classes_of(vertex)):
        return True
    text = label_text(key if vertex.label is None else vertex.label)
    if not text:
        return not links and not vertex.icon and "fa-" not in (vertex.label or "")
    caption = caption_of(vertex.label or "")
    flows = [link for link in links if link.heads != "none" and not link.dotted]
    if _NOTE_TEXT.match(text):
        return len({link.source == key for link in flows}) < 2 and not any(link.label for link in flows)
    is_a_name = marked_kind(vertex) or (len(text.split()) <= _WORDS_IN_A_NAME and kind_by_name(text))
    if is_a_name or any(link.label for link in links) or (links and vertex.label is None):
        return False
    if caption.subtitle and normalise(caption.title) == "note":
        return len(links) <= 1 or not flows
    is_marked = _NOTE_ID.fullmatch(normalise(_HUMP.sub(" ", key))) or text.startswith(_NOTE_SIGNS)
    return bool(is_marked) and not flows
