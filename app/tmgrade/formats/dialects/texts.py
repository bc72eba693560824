"""Answers that are text: which format a text is in, and which of the formats inside it holds its threats."""

import re
from collections.abc import Iterator

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.phrasing import quote
from tmgrade.formats.dialects.generic.columns import SAYING, Vocabulary
from tmgrade.formats.dialects.generic.data import Located, load_yaml
from tmgrade.formats.dialects.generic.headings import topic_of
from tmgrade.formats.dialects.generic.html import html_tree
from tmgrade.formats.dialects.generic.outline import markdown_tree
from tmgrade.formats.dialects.generic.reading import model_of_tree
from tmgrade.formats.dialects.generic.sheets import delimited_in, delimited_tree
from tmgrade.formats.dialects.generic.tree import check_count
from tmgrade.formats.dialects.pack.model import PACK
from tmgrade.formats.dialects.structured import read_values
from tmgrade.formats.markdown import blocks
from tmgrade.formats.model.dialect import CSV, HTML, JSON, JSON_LINES, MARKDOWN, TSV, YAML
from tmgrade.formats.model.threats import Remark, ThreatModel
from tmgrade.formats.replies.fragments import Fragment, Fragments
from tmgrade.formats.tools.microsoft import read_tm7

_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_ROOT_TAG = re.compile(r"\s*+(?:<(?:\?|!(?!(?i:doctype html)))[^>]{0,2000}>\s*+){0,9}<(!?[\w:]+)")
_XML = re.compile(
    r"\s*+(?:<\?xml|<[^>]{1,2000}>\s*+<(?!/|h\d|t[rhb]|(?:p|li|[ou]l|div|summary|table|img|a|b)\b)\w)"
)
_HTML_ROOTS = ("!doctype", "html", "head", "body", "meta")
_OTHER_FORMATS = {
    "an RTF document": r"\{\\rtf",
    "a LaTeX document": r"\\documentclass",
    "a PlantUML diagram": r"@start\w+",
    "a threatcl model": r'(?:spec_version *=|threatmodel +")',
    "a pytm program": r"(?:.*\n){0,40}from pytm\S* import ",
}
_OTHER_FORMAT = re.compile(r"\s*+(?:%s)" % "|".join(f"({each})" for each in _OTHER_FORMATS.values()))  # noqa: UP031
# Nearly any text is valid YAML, and a heading would be a comment in it. So it must start as data does.
_STARTS_AS_YAML = re.compile(
    r"""(?:[ \t]*+(?:#.*|---.*|%YAML.*)?\n)*(?:- +)?["']?([A-Za-z_$][\w$ .-]{0,60})["']?:\s"""
)
_INNER_KEY = re.compile(r" +(?:- )?[a-z_]+:\s")
_TAG = re.compile(r"</?\w[^<>]*>")
_KEY = re.compile(r"""(\w[\w ]{0,40})["'\u201d]?\s*:""")
# What follows a value that was closed too early, or starts one that was never opened.
_STRAY_KEY = re.compile(r'[\s,\]}]*+("[^"\n]{1,60}"\s*:)')
_UNFINISHED = re.compile(r"(?: \w+,| (?:a|an|the|and|or|of|to|by|with|that|which|can|could|is|are))\Z")
_LOOKED_AT = 2_000
_MOST_COMMENTS = 40_000
_AMID_TEXT = Remark("unwrapped", "surrounding text")


def read_text(text: str, names: Vocabulary, limits: Limits) -> ThreatModel | None:
    text = _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a")
    if "\0" in text:
        raise UnreadableDocumentError("The input is binary data in no format that tmgrade reads.")
    if other := _OTHER_FORMAT.match(text[:_LOOKED_AT]):
        name = list(_OTHER_FORMATS)[(other.lastindex or 1) - 1]
        raise UnreadableDocumentError(f"The input is {name}. Send it as Markdown, JSON or a table.")
    root = found[1] if (found := _ROOT_TAG.match(text)) else ""
    if root.lower() in _HTML_ROOTS:
        return model_of_tree(html_tree(text, names, limits), HTML, names, limits)
    if root == "ThreatModel":
        return read_tm7(text, limits)
    if root and _XML.match(text):
        raise UnreadableDocumentError(f"The input is XML ({quote(root)}). The only XML that is read is .tm7.")
    model = _read_sheet(text, names, limits)
    model = model or _Text(text, names, limits).fullest()
    if model and model.dialect in (MARKDOWN.name, CSV.name, TSV.name) and _seems_cut_off(text):
        line = text.rstrip().count("\n") + 1
        return model.remarking(
            Remark("left", f"The text seems cut off at line {line}. It was read as it stands.")
        )
    return model


def _seems_cut_off(text: str) -> bool:
    """Whether it ends in a fence, in a table's row, or on a word that ends no sentence."""
    last = text.rstrip().rpartition("\n")[2].strip()
    is_open_row = last.startswith("|") and not last.endswith(("|", "."))
    return is_open_row or f"\n{text}".count("\n```") % 2 == 1 or bool(_UNFINISHED.search(last[-20:]))


def _read_sheet(text: str, names: Vocabulary, limits: Limits, first: int = 1) -> ThreatModel | None:
    sheet = delimited_in(text, names)
    if sheet is None:
        return None
    return model_of_tree(
        delimited_tree(sheet, limits, first), TSV if sheet.delimiter == "\t" else CSV, names, limits
    )


class _Text:
    """A text that may have threats as YAML, JSON, fenced CSV or Markdown. `faults` are in its data."""

    def __init__(self, text: str, names: Vocabulary, limits: Limits) -> None:
        self.text, self.names, self.limits = text, names, limits
        self.faults: list[UnreadableDocumentError] = []

    def fullest(self) -> ThreatModel | None:
        """The threats of the data that is most of the text, or else the reading that has the most."""
        readings = []
        for model, size in self._data():
            if model and (model.dialect == PACK.name or (2 * size > len(self.text) and _surety(model)[0])):
                return model
            readings.append(model)
        tree = markdown_tree(self.text, self.names, self.limits)
        found = [each for each in (*readings, model_of_tree(tree, MARKDOWN, self.names, self.limits)) if each]
        best = max(found, key=_surety, default=None)
        if self.faults and not (best and _surety(best)[0]):
            raise self.faults[0]
        others = [
            f"The text also has threats as {each.dialect}."
            for each in found
            if each is not best and _surety(each)[0]
        ]
        broken = [f"Some data in the text was not read as that. {each.detail}" for each in self.faults]
        return best and best.remarking(*(Remark("left", message) for message in others + broken))

    def _data(self) -> Iterator[tuple[ThreatModel | None, int]]:
        """Each reading of the data in the text, with the number of characters that it read."""
        text, names, limits = self.text, self.names, self.limits
        start = _STARTS_AS_YAML.match(text, 0, _MOST_COMMENTS)
        has_key = start and (start[1][0].islower() or _INNER_KEY.match(text, start.end()))
        if start and (has_key or "\n#" not in f"\n{text}") and (values := self._yaml(text, 1)):
            yield read_values(values, YAML, names, limits), len(text)
        values, size = self._json()
        if values:
            is_lines = len(values) > 1 and size + 2 * len(values) >= len(text.strip())
            model = read_values(values, JSON_LINES if is_lines else JSON, names, limits)
            yield model if is_lines or not model else model.remarking(_AMID_TEXT), size
        values, size = [], 0
        for block in blocks(text.split("\n")) if "```" in text or "~~~" in text else ():
            code = "".join(f"{line}\n" for _, line in block.lines) if "code" in block.kind else ""
            if block.language in ("yaml", "yml", "") and _STARTS_AS_YAML.match(code, 0, _MOST_COMMENTS):
                values += self._yaml(code, block.lines[0][0], is_declared=bool(block.language))
                size += len(code)
            elif code and (block.language in ("csv", "tsv") or 2 * len(code) > len(text)):
                yield _read_sheet(code, names, limits, block.lines[0][0]), len(code)
        if values:
            yield read_values(values, YAML, names, limits), size

    def _yaml(self, text: str, first: int, *, is_declared: bool = False) -> list[Located]:
        """Its documents, if they hold records or a fence says YAML. Much prose happens to parse."""
        try:
            documents = [each for each in load_yaml(text, self.limits, first) if each is not None]
        except LimitError:
            raise
        except UnreadableDocumentError as error:
            self.faults += [error] * bool(re.search(r"(?m)^ *(?:- )?[a-z_]+:.*\n +[a-z_]+: ", text))
            return []
        has_record = _has_record(documents[0] if len(documents) == 1 else documents)
        is_data = all(type(each) in (dict, list) for each in documents) and (is_declared or has_record)
        return [(f"line {first}", each) for each in documents] if is_data else []

    def _json(self) -> tuple[list[Located], int]:
        """The JSON values, and their size. Where most of the text is JSON, a broken one is refused."""
        text, fragments = self.text, Fragments(self.text)
        check_count(sum(map(text.count, ",[{")), self.limits.max_values, "values")
        values: list[Located] = []
        line, counted, size, end = 1, 0, 0, 0
        for fragment in fragments.scan():
            self._check_no_stray_key(end, fragment.start)
            line, counted = line + text.count("\n", counted, fragment.start), fragment.start
            if not (fragment.whole or self._is_answer(fragment, follows=bool(values))):
                continue
            try:
                values.append((f"line {line}", fragments.value(fragment, self.limits)))
                size, end = size + fragment.end - fragment.start, fragment.end
            except UnreadableDocumentError as error:
                if not self._is_answer(fragment, follows=bool(values)):
                    continue
                reach = text.find("\n```", fragment.start) % (len(text) + 1) - fragment.start
                if isinstance(error, LimitError) or 2 * (size + reach) > len(text):
                    raise
                self.faults.append(error)
                return [], 0
        self._check_no_stray_key(end, len(text))
        return values, size

    def _is_answer(self, fragment: Fragment, *, follows: bool) -> bool:
        """Whether broken JSON should have held threats, as a sample in a sentence or a cell should not."""
        text, (start, end, _) = self.text, fragment
        before = _TAG.sub("", text[max(0, start - 200) : start])
        if not (before.strip() or start > 200) or (follows and end >= len(text) - 2):
            return True
        is_in_a_line = before.rpartition("\n")[2].strip() and not before.rstrip().endswith(
            (":", "json", "```")
        )
        if is_in_a_line and 2 * (end - start) <= len(text) and end < len(text.rstrip()):
            return False
        keys = _KEY.findall(text[start : start + _LOOKED_AT].partition("\n\n")[0])
        return any(
            topic_of(key) in ("threats", "model")
            or ((found := self.names.label(key)) and found.role in SAYING)
            for key in keys
        )

    def _check_no_stray_key(self, after: int, before: int) -> None:
        if after and (stray := _STRAY_KEY.match(self.text, after, before)):
            line = self.text.count("\n", 0, stray.start(1)) + 1
            raise UnreadableDocumentError(f"A key at line {line} stands outside any JSON object.", line=line)


def _surety(model: ThreatModel) -> tuple[bool, int]:
    """Whether a reading has threats that are not a guess, and how many say more than a setting does."""
    phrases = sum(" " in each.says or not each.says.isascii() for each in model.threats)
    return bool(model.threats) and not model.is_guessed, phrases


def _has_record(value: object) -> bool:
    """Whether a mapping of several values stands inside another value."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any((type(each) is dict and len(each) > 1) or _has_record(each) for each in inner)
