"""Recognising an answer's dialect from its content, and reading it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.jsonio.view import JsonRoot
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.encoding import GZIP_MAGIC, UNICODE_OR_WINDOWS, inflate, too_large
from tmgrade.core.text.phrasing import snippet
from tmgrade.core.text.sheets import ZIP_MAGIC
from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.generic.choosing import too_many_threats
from tmgrade.formats.dialects.generic.embedded import embedded_json
from tmgrade.formats.dialects.generic.lists import JSON, JSON_LINES, Located, read_lists
from tmgrade.formats.dialects.generic.markdown import MARKDOWN, read_markdown
from tmgrade.formats.dialects.generic.sheets import CSV, TSV, XLSX, read_delimited, read_workbook, sheet_in
from tmgrade.formats.dialects.pack import read_document
from tmgrade.formats.dialects.pack.model import PACK, is_pack, mentions_pack, model_of
from tmgrade.formats.dialects.pack.partial import partial_model_of
from tmgrade.formats.dialects.pack.reader import chain_export, document_in, without_wrapper_key
from tmgrade.formats.dialects.stride_gpt import STRIDE_GPT
from tmgrade.formats.model.dialect import Dialect
from tmgrade.formats.model.ids import own_or_numbered
from tmgrade.formats.model.threats import Remark, ThreatModel
from tmgrade.formats.replies.answer import Answer, answer_in
from tmgrade.formats.tools import TOOLS

_KNOWN_JSON = (*TOOLS, STRIDE_GPT)
DIALECTS = (
    PACK,
    JSON,
    JSON_LINES,
    MARKDOWN,
    CSV,
    TSV,
    XLSX,
    *(Dialect(each.name, each.title) for each in _KNOWN_JSON),
)

_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_MOST_REMARKS = 50
_A_SHORT_REPLY = 1_000
_NO_THREATS = (
    "No threats were found. Send a list or a table with a key or column such as `threat` or `scenario`, "
    "or headings or numbered items under a heading about threats."
)


def read_model(data: bytes, rubric: Rubric = "threats", limits: Limits = DEFAULT_LIMITS) -> ThreatModel:
    """The threat model in `data`, or `UnreadableDocumentError`. The rubric `full` reads only the pack."""
    if rubric == "full":
        return model_of(read_document(data, limits))
    return _finished(_read(_opened(data, limits), limits), limits)


def foreign_dialect(data: bytes, limits: Limits = DEFAULT_LIMITS) -> str | None:
    """The title of the dialect that `data` has threats in, unless it is the pack or an attempt at it."""
    try:
        opened = _opened(data, limits)
        if isinstance(opened, Answer) and mentions_pack(opened):
            return None
        model = _read(opened, limits)
    except UnreadableDocumentError:
        return None
    is_foreign = model.dialect != PACK.name and (model.threats or model.dialect != JSON.name)
    return next(each.title for each in DIALECTS if each.name == model.dialect) if is_foreign else None


def _opened(data: bytes, limits: Limits) -> Answer | bytes:
    """The answer in `data`, or the bytes of a workbook."""
    if len(data) > limits.max_body_bytes:
        raise too_large(limits.max_body_bytes)
    if data.startswith(GZIP_MAGIC):
        data = inflate(data, limits.max_body_bytes)
    if data.startswith(_OLD_OFFICE_MAGIC):
        raise UnreadableDocumentError("The file is an old or locked Office file. Save it as .xlsx or CSV.")
    return data if data.startswith(ZIP_MAGIC) else chain_export(answer_in(data, limits, UNICODE_OR_WINDOWS))


def _read(answer: Answer | bytes, limits: Limits) -> ThreatModel:
    if isinstance(answer, bytes):
        model, wrapper = read_workbook(answer, limits), None
    elif answer.text is None:
        model, wrapper = _read_json([("", answer.value)], limits), answer.unwrapped_from
    else:
        model, wrapper = _read_text(answer.text, limits), answer.unwrapped_from
    if model is None:
        raise UnreadableDocumentError(_NO_THREATS)
    return _with(model, Remark("unwrapped", wrapper)) if wrapper else model


def _read_json(values: Sequence[Located], limits: Limits, *, is_answer: bool = True) -> ThreatModel | None:
    known = [(source, model) for source, value in values if (model := _read_known(value, limits))]
    if len(known) > 1:
        source = known[1][0]
        detail = f"The input holds more than one threat model; the second starts at {source}."
        raise UnreadableDocumentError(detail, line=int(source.split()[-1]))
    return known[0][1] if known else read_lists(values, limits, is_answer=is_answer)


def _read_known(value: object, limits: Limits) -> ThreatModel | None:
    if type(value) is not dict:
        return None
    if is_pack(without_wrapper_key(Answer(value)).value):
        return partial_model_of(document_in(Answer(value), limits))
    root = JsonRoot(value)
    return next((dialect.read(root) for dialect in _KNOWN_JSON if dialect.recognises(root)), None)


def _read_text(text: str, limits: Limits) -> ThreatModel | None:
    text = _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n").rstrip("\0\x1a")
    if "\0" in text:
        raise UnreadableDocumentError("The input is not text, JSON or an .xlsx workbook.")
    sheet = sheet_in(text)
    if sheet and sheet.is_plain and (model := read_delimited(sheet, limits)):
        return model
    values, fault, share = embedded_json(text, limits)
    if fault and (share > 1 / 2 or isinstance(fault, LimitError)):
        raise fault
    is_answer = share > 1 / 2 or (share > 0 and len(text) < _A_SHORT_REPLY)
    from_json = _read_json(values, limits, is_answer=is_answer) if values else None
    if from_json and not (from_json.threats or is_answer or from_json.dialect != JSON.name):
        from_json = None
    if from_json and len(values) == 1:
        from_json = _with(from_json, Remark("unwrapped", "surrounding text"))
    if from_json and (share > 1 / 2 or from_json.dialect == PACK.name) and from_json.threats:
        return from_json
    readings = [from_json, read_markdown(text, limits)]
    if sheet and not (sheet.is_plain or any(readings)):
        readings.append(read_delimited(sheet, limits))
    if fault and not any(readings):
        raise fault
    return _fullest([each for each in readings if each], fault)


def _fullest(readings: list[ThreatModel], fault: UnreadableDocumentError | None) -> ThreatModel | None:
    """Of the readings of one text, that with the most threats."""
    best = max(readings, key=lambda each: len(each.threats), default=None)
    if best is None:
        return None
    others = [
        f"The text also has threats as {each.dialect}."
        for each in readings
        if each is not best and each.threats
    ]
    broken = [f"Some JSON in the text was passed over. {fault.detail}"] if fault else []
    return _with(best, *(Remark("left", message) for message in others + broken))


def _with(model: ThreatModel, *remarks: Remark) -> ThreatModel:
    return replace(model, remarks=[*model.remarks, *remarks])


def _finished(model: ThreatModel, limits: Limits) -> ThreatModel:
    """With the limits checked, unique ids, and no more remarks than a person would read."""
    if len(model.threats) > limits.max_items:
        raise too_many_threats(limits)
    if sum(map(len, model.inventory.entries.values())) > limits.max_items:
        detail = f"The document has more than {limits.max_items:,} inventory items."
        raise LimitError(detail, limit=limits.max_items)
    ids = own_or_numbered([threat.id for threat in model.threats])
    threats = [
        each if each.id == name else replace(each, id=name)
        for each, name in zip(model.threats, ids, strict=True)
    ]
    return replace(model, threats=threats, remarks=_abridged(model.remarks))


def _abridged(remarks: Sequence[Remark]) -> list[Remark]:
    wrappers = [each.message for each in remarks if each.kind == "unwrapped"]
    kept = [Remark("unwrapped", " inside ".join(wrappers))] if wrappers else []
    for kind in ("unread", "left"):
        alike = [each for each in remarks if each.kind == kind]
        kept += [each._replace(message=snippet(each.message, 400)) for each in alike[:_MOST_REMARKS]]
        if len(alike) > _MOST_REMARKS:
            kept.append(
                alike[0]._replace(message=f"There are {len(alike) - _MOST_REMARKS:,} more such parts.")
            )
    return kept
