"""HTML as a tree, and a Word document by way of HTML."""

import io
from html.parser import HTMLParser

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.sheets import MOST_COLUMNS, archive_parts, tags_in
from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.markup import labelled
from tmgrade.formats.dialects.generic.nesting import Piece, nested
from tmgrade.formats.dialects.generic.tree import Node, check_count

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {*_HEADINGS, "p", "div", "li", "ul", "ol", "dt", "dd", "br", "pre", "summary", "details", "section"}
_BOLD = ("b", "strong")
_UNSEEN = ("script", "style", "title", "svg", "nav", "template")
# Inside `<details>`, the summary is the heading, and every other heading stands below it.
_FOLDED = 7
_TAGS_FOR_AN_ITEM = 30


def html_tree(text: str, names: Vocabulary, limits: Limits, unit: str = "line") -> Node:
    return nested(html_pieces(text, names, limits, 1, unit), names, limits)


def docx_tree(data: bytes, names: Vocabulary, limits: Limits) -> Node:
    import mammoth

    tags = sum(tags_in(content) for name, content in archive_parts(data, limits) if "/media/" not in name)
    check_count(tags, _TAGS_FOR_AN_ITEM * limits.max_items // 2, "tags")
    try:
        html = mammoth.convert_to_html(
            io.BytesIO(data), convert_image=lambda image: [], include_embedded_style_map=False
        ).value
    except Exception as error:  # mammoth has no error of its own for a damaged file
        raise UnreadableDocumentError(
            f"The file is not a whole .docx document ({type(error).__name__}). Save it again as .docx."
        ) from None
    for tag in ("</p>", "</li>", *(f"</{heading}>" for heading in _HEADINGS)):
        html = html.replace(tag, f"{tag}\n")
    return html_tree(html, names, limits, "paragraph")


def html_pieces(text: str, names: Vocabulary, limits: Limits, first: int, unit: str = "line") -> list[Piece]:
    """`first` is the number of the text's first line."""
    check_count(text.count("<") - text.count("</"), _TAGS_FOR_AN_ITEM * limits.max_items, "tags")
    parser = _Parser(names, limits, first, unit)
    try:
        # Never closed: on a tag that does not end, `close` takes time in the square of the text's length.
        parser.feed(f"{text}<p>")
    except AssertionError:  # its way to refuse `<![` before an unknown word
        raise UnreadableDocumentError(f"The HTML is broken at {parser.source}.") from None
    if parser.rawdata.strip():
        parser.flush()
        parser.pieces.append(Piece(Node("value", parser.source, "HTML that never closes")))
    return parser.pieces


def _unmarked(text: str) -> str:
    return text.replace("**", "").strip()


class _Parser(HTMLParser):
    """A cell that spans rows is in each of them. A table inside a cell is that cell's text."""

    def __init__(self, names: Vocabulary, limits: Limits, first: int, unit: str) -> None:
        super().__init__()
        self.names, self.limits, self.first, self.unit = names, limits, first, unit
        self.pieces: list[Piece] = []
        self.block, self.start, self.unseen = "p", "", ""
        self.words: list[str] = []
        self.lists = self.tables = self.folds = self.size = 0
        self.table = Node("table", "")
        # The rows that a cell has yet to fill and its text, by column; and how the open cell spans.
        self.spanning: dict[int, tuple[int, str]] = {}
        self.spans: tuple[int, int] | None = None

    @property
    def source(self) -> str:
        return f"{self.unit} {self.first + self.getpos()[0] - 1}"

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.unseen = self.unseen or tag * (tag in _UNSEEN)
        self._step(tag, 1)
        if tag in ("td", "th") and self.tables == 1 and self.table.grid:
            spans = {
                name: int(value)
                for name, value in attrs
                if value and value.isascii() and value.isdigit() and len(value) < 4
            }
            self.spans = spans.get("rowspan", 1), spans.get("colspan", 1)
        elif tag == "tr" and self.tables == 1:
            self.table.grid.append((self.source, []))
            self._fill_spanned()
        elif tag == "table" and self.tables == 1:
            self.table, self.spanning = Node("table", self.source), {}
            self.pieces.append(Piece(self.table, 2 * self.lists))
        elif tag in _BLOCKS and not (self.block in ("li", "summary") and tag in ("p", "div")):
            self.block = tag

    def handle_endtag(self, tag: str) -> None:
        self.unseen = "" if tag == self.unseen else self.unseen
        self._step(tag, -1)

    def handle_data(self, data: str) -> None:
        if not self.unseen:
            self.start = self.start or (self.source if data.strip() else "")
            self.words.append(data.replace("\n", " "))

    def _step(self, tag: str, step: int) -> None:
        if tag in _BOLD:
            self.words.append("**")
        elif tag in ("td", "th", "tr", "table") and self.tables + (tag == "table" and step > 0) <= 1:
            self.flush()
        elif tag in _BLOCKS or tag in ("td", "th"):
            self.words.append("\n")
            if not self.spans:
                self.flush()
        self.lists = max(0, self.lists + step * (tag in ("ul", "ol")))
        self.tables = max(0, self.tables + step * (tag == "table"))
        self.folds = max(0, self.folds + step * (tag == "details"))

    def flush(self) -> None:
        lines = "".join(self.words).replace("****", "").split("\n")
        text, source = "\n".join(filter(None, (" ".join(line.split()) for line in lines))), self.start
        self.words, self.start = [], ""
        if self.spans:
            self._add_cell(_unmarked(text), *self.spans)
        elif _unmarked(text):
            self.pieces.append(self._piece(text, source))
            self.block = "p"

    def _piece(self, text: str, source: str) -> Piece:
        if self.block == "summary" or self.block in _HEADINGS:
            level = _HEADINGS.get(self.block, 0) + _FOLDED * (self.block == "summary" or self.folds > 0)
            return Piece(Node("section", source, _unmarked(text)), level=level)
        label, rest = labelled(
            f"**{_unmarked(text)}**" if self.block == "dt" else text, self.names, _unmarked
        )
        if self.block == "li":
            return Piece(Node("item", source, label, rest), 2 * max(self.lists - 1, 0))
        stands_out = text.startswith("**") and not (rest or self.lists)
        return Piece(Node("line", source, label, rest), 2 * self.lists, is_apart=True, stands_out=stands_out)

    def _add_cell(self, text: str, rows: int, columns: int) -> None:
        cells, self.spans = self.table.grid[-1][1], None
        self.spanning[len(cells)] = rows - 1, text
        cells += [text, *[""] * (columns - 1)]
        self.size += columns
        self._fill_spanned()

    def _fill_spanned(self) -> None:
        cells = self.table.grid[-1][1]
        while (above := self.spanning.get(len(cells), (0, "")))[0] > 0:
            self.spanning[len(cells)] = above[0] - 1, above[1]
            cells.append(above[1])
            self.size += 1 + len(above[1]) // 8
        check_count(len(cells), MOST_COLUMNS, "columns")
        check_count(self.size, self.limits.max_values, "values")
