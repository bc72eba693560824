"""The syntax of a Mermaid flowchart: text to vertices, links and subgraphs, with labels left as written."""

import re
from dataclasses import dataclass, field
from itertools import product
from typing import Literal, NamedTuple

from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.phrasing import quote
from tmgrade.formats.diagrams.picture import MOST_BOUNDARIES
from tmgrade.formats.diagrams.readers.sketch import UnimportableError

Heads = Literal["forward", "backward", "both", "none", "cross", "invisible"]

# Groups repeat inside `(?>...)`: before Python 3.11.5 a possessive quantifier on a group matches wrongly.
_COMMENT = r"%%\{(?s:.*?)\}%%|%%[^\n]*"
# Mermaid drops such a line wherever it stands, even inside a label.
_COMMENT_LINE = re.compile(r"^[^\S\n]*+%%(?!\{)[^\n]*", re.MULTILINE)
_GAP = rf"(?>(?:[\s;]|{_COMMENT})*)"
_END = r"[^\S\n]*+(?=[\n;]|%%|\Z)"
_PREAMBLE = re.compile(rf"\s*+(?:---[^\S\n]*\n(?P<front>(?s:.*?))^[^\S\n]*---[^\S\n]*$)?{_GAP}", re.MULTILINE)
# With no direction, nothing may follow the word: prose can start with it, and so does a Graphviz file.
_HEADER = re.compile(
    rf"(?:flowchart(?:-elk)?|graph)(?:[^\S\n]+(?:T[BD]|B[TR]|LR|RL|[<>^v])(?![^\s;%])|{_END})", re.IGNORECASE
)
_TITLE = re.compile(r"^title:[ \t]*(['\"]?)(.*?)\1[ \t]*$", re.MULTILINE)

_BETWEEN = re.compile(_GAP)
_STATEMENT_END = re.compile(_END)
_STYLING = re.compile(
    r"(?:style|classDef|linkStyle|click)[^\S\n]++(?![-=~&])(?>(?:\"[^\"]*\"|[^\n;])*)"
    r"|direction[^\S\n]+(?:T[BD]|BT|LR|RL)\b|acc(?:Title|Descr)\s*:[^\n]*|accDescr\s*\{[^}]*\}"
)
_CLASS = re.compile(r"class[^\S\n]++([^\s;,]++(?>(?:,[^\S\n]*[^\s;,]++)*))[^\S\n]++([\w,-]++)")
_SUBGRAPH = re.compile(r'subgraph(?=[\s;"]|\Z)((?>(?:"[^"]*"|%(?!%)|#\w+;|[^\n;\[%])*))')
_SUBGRAPH_END = re.compile(r"end(?=\s|;|%%|\Z)")

_NAME = r"(?:[\w!#$'*+./?\\]|[^\x00-\x7f\s])"
_ID = re.compile(rf"\s*+((?>(?:{_NAME}|(?<=\w)[&:,](?=\w)|-(?![-.>]))+))")
_CLASS_SUFFIX = re.compile(r":::((?>(?:\w|-(?![-.>]))+))")
_AND = re.compile(r"[^\S\n]*&")
# Longest first. The value is the shape's name in the `@{ shape: … }` syntax, then what may close it.
_SHAPES = {
    "(((": ("dbl-circ", ")))"),
    "((": ("circle", "))"),
    "([": ("stadium", "])"),
    "(-": ("ellipse", "-)"),
    "(": ("rounded", ")"),
    "[[": ("subproc", "]]"),
    "[(": ("cyl", ")]"),
    "[/": ("lean-r", "/]", "\\]"),
    "[\\": ("lean-l", "\\]", "/]"),
    "[": ("rect", "]"),
    "{{": ("hex", "}}"),
    "{": ("diam", "}"),
    ">": ("odd", "]"),
}
_LABELS = {
    opener: re.compile(
        r'[^\S\n]*+{}((?>(?:"[^"]*"|(?!{close})[^"{stray}])*))(?:{close})'.format(
            re.escape(opener),
            close="|".join(map(re.escape, closers)),
            # A bracket of its own kind means that this one was never closed.
            stray=re.escape({")": "(", "]": "[", "}": "{"}[closers[0][-1]]),
        )
    )
    for opener, (_, *closers) in _SHAPES.items()
}
_OPENER = re.compile(r"[^\S\n]*+[(\[{>]")
_PROPERTIES = re.compile(r'@\{((?>(?:"[^"]*"|[^"}])*))\}')
# As in YAML, a comma ends a value on one line. Over several lines it does so only before another key.
_KEY_AND_QUOTED = r"""(\w++)"?\s*:\s*("[^"]*"|'[^']*'|"""
_PROPERTY = re.compile(_KEY_AND_QUOTED + r"[^,\n]*)")
_PROPERTY_LINE = re.compile(_KEY_AND_QUOTED + r'(?:[^,\n]|,(?![^\S\n]*+(?:\n|\Z|"?\w++"?\s*:)))*)')
_BORDERS = re.compile(r"\|borders:(\w*)\|")

_TEXT = r'(?P<text>(?:"[^"]*"|[^"])+?)'
# A link may start on the next line, but there `x-->y` starts with the node x.
_LINK_START = rf"(?:[^\S\n]*+|(?>(?:\s|{_COMMENT})*)(?![xo]))(?:(?P<id>[\w-]++)@(?!\{{))?(?P<tail>[<xo]?)"
_LINKS = [
    re.compile(_LINK_START + body)
    for body in (
        r"(?P<line>--+(?=[>xo])|---+|==+(?=[>xo])|===+|-?\.+-|~~~+)(?P<head>[>xo]?)",
        rf"--{_TEXT}(?P<line>--+(?=[>xo])|---+)(?P<head>[>xo]?)",
        rf"=={_TEXT}(?P<line>==+(?=[>xo])|===+)(?P<head>[>xo]?)",
        rf"-\.{_TEXT}(?P<line>-?\.+-)(?P<head>[>xo]?)",
    )
]
_PIPED = re.compile(r'[^\S\n]*+\|((?>(?:"[^"]*"|[^"|])*))\|')


@dataclass
class Vertex:
    label: str | None = None
    shape: str = "rect"
    icon: str = ""
    classes: list[str] = field(default_factory=list)


class Link(NamedTuple):
    source: str
    target: str
    label: str
    heads: Heads
    # Its text runs over a line's end with no quotes or bars, as it also would if an arrowhead were missing.
    runs_on: bool = False
    dotted: bool = False


@dataclass(eq=False)
class Subgraph:
    id: str
    title: str


def first_line(text: str) -> str:
    """The line that says what kind of diagram this is, after any front matter and comments."""
    preamble = _PREAMBLE.match(text)
    return text[preamble.end() if preamble else 0 :].partition("\n")[0]


def is_flowchart(text: str) -> bool:
    return bool(_HEADER.match(first_line(text)))


class Flowchart:
    """`parents` maps the id of a vertex or subgraph to that of the subgraph directly around it."""

    def __init__(self, text: str, lines_before: int = 0) -> None:
        self.vertices: dict[str, Vertex] = {}
        self.links: list[Link] = []
        self.subgraphs: dict[str, Subgraph] = {}
        self.parents: dict[str, str] = {}
        text = _COMMENT_LINE.sub("", text)
        self._text, self._at, self._lines_before = text, 0, lines_before
        self._open: list[tuple[str, int, list[str]]] = []
        self._link_ids: set[str] = set()
        self._classes: list[tuple[str, str]] = []

        preamble = self._take(_PREAMBLE)
        title = _TITLE.search(preamble["front"] or "") if preamble else None
        self.title = title[2] if title else ""
        self._take(_HEADER)
        while self._take(_BETWEEN) and self._at < len(text):
            self._statement()
        if self._open:
            self._at = self._open[-1][1]
            raise self._refusal("This subgraph has no end")
        for vertex_id, name in self._classes:
            if vertex_id in self.vertices:
                self.vertices[vertex_id].classes.append(name)

    def _statement(self) -> None:
        start = self._at
        if self._take(_STYLING):
            return
        if found := self._take(_CLASS):
            self._classes += product(map(str.strip, found[1].split(",")), found[2].split(","))
        elif found := self._take(_SUBGRAPH):
            self._open_subgraph(found[1].strip(), start)
        elif _SUBGRAPH_END.match(self._text, start):
            self._close_subgraph()
        else:
            self._chain()

    def _open_subgraph(self, heading: str, start: int) -> None:
        if len(self._open) > MOST_BOUNDARIES:
            raise self._refusal(f"Subgraphs are nested more than {MOST_BOUNDARIES} deep")
        title = self._take(_LABELS["["])
        self._take(_CLASS_SUFFIX)
        # Only a single word is an id that links can name.
        named = title or _ID.fullmatch(heading.strip('"'))
        key = heading.strip('"') if named else f" {len(self.subgraphs)}"
        self.subgraphs.setdefault(key, Subgraph(key if named else "", title[1] if title else heading))
        self._mention(key)
        self._open.append((key, start, []))

    def _close_subgraph(self) -> None:
        if not self._open:
            raise self._refusal("This end closes no subgraph")
        self._take(_SUBGRAPH_END)
        key, _, mentioned = self._open.pop()
        # As in Mermaid, the first subgraph to close that mentions something holds it.
        around = {key, *self.around(key), *(outer for outer, _, _ in self._open)}
        for member in mentioned:
            if member not in around:
                self.parents.setdefault(member, key)

    def around(self, key: str) -> list[str]:
        """The subgraphs around a vertex or subgraph, innermost first."""
        found = []
        while key in self.parents:
            found.append(key := self.parents[key])
        return found

    def _mention(self, key: str) -> None:
        if self._open:
            self._open[-1][2].append(key)

    def _chain(self) -> None:
        sources = self._group()
        while link := next(filter(None, map(self._take, _LINKS)), None):
            piped = self._take(_PIPED)
            label = piped[1] if piped else link.groupdict().get("text", "")
            if link["id"]:
                self._link_ids.add(link["id"])
            targets = self._group()
            if len(self.links) + len(sources) * len(targets) > DEFAULT_LIMITS.max_items:
                raise self._refusal(f"There are more than {DEFAULT_LIMITS.max_items:,} links")
            runs_on = not piped and "\n" in label.strip() and '"' not in label
            heads, dotted = _heads(link), "." in link["line"]
            self.links += [Link(*ends, label, heads, runs_on, dotted) for ends in product(sources, targets)]
            sources = targets
        if not self._take(_STATEMENT_END):
            raise self._refusal("Expected a link or the end of the line")

    def _group(self) -> list[str]:
        group = [self._vertex()]
        while self._take(_AND):
            group.append(self._vertex())
        return group

    def _vertex(self) -> str:
        found = self._take(_ID)
        if not found:
            raise self._refusal("Expected a node")
        key: str = found[1]
        if key in self._link_ids and self._take(_PROPERTIES):
            return key
        vertex = self.vertices.setdefault(key, Vertex())
        self._mention(key)
        if _OPENER.match(self._text, self._at):
            vertex.shape, vertex.label = self._shape()
        while suffix := self._take(_CLASS_SUFFIX) or self._take(_PROPERTIES):
            if suffix.re is _CLASS_SUFFIX:
                vertex.classes.append(suffix[1])
                continue
            pattern = _PROPERTY_LINE if "\n" in suffix[1] else _PROPERTY
            given = {name: value.strip() for name, value in pattern.findall(suffix[1])}
            vertex.icon = given.get("icon", vertex.icon)
            vertex.shape = given.get("shape", vertex.shape).strip("\"'")
            vertex.label = given["label"].strip("'") if "label" in given else vertex.label
        return key

    def _shape(self) -> tuple[str, str]:
        for opener, pattern in _LABELS.items():
            if found := self._take(pattern):
                if opener == "[" and (borders := _BORDERS.match(found[1])):
                    # Lines above and below alone are how a data flow diagram draws a store.
                    return "datastore" if set(borders[1]) == {"t", "b"} else "rect", found[1][borders.end() :]
                return _SHAPES[opener][0], found[1]
        raise self._refusal("A label is not closed, or has a bracket outside quotes")

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _refusal(self, cause: str) -> UnimportableError:
        before = self._text[: len(self._text) - len(self._text[self._at :].lstrip(" \t"))]
        line, column = self._lines_before + before.count("\n") + 1, len(before) - before.rfind("\n")
        rest = self._text[self._at :].partition("\n")[0].strip()
        where = f"at line {line}, column {column}" + (f": {quote(rest)}" if rest else "")
        return UnimportableError(f"{cause} {where}.", line=line, column=column)


def _heads(link: re.Match[str]) -> Heads:
    tail, head = link["tail"], link["head"]
    if link["line"].startswith("~"):
        return "invisible"
    if tail:
        return "both" if head else "backward"
    return "cross" if head == "x" else "forward" if head else "none"
