"""Recognising an answer's dialect from its content, and reading it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.encoding import GZIP_MAGIC, UNICODE_OR_WINDOWS, inflate, too_large
from tmgrade.core.text.phrasing import snippet
from tmgrade.core.text.sheets import ZIP_MAGIC
from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.binary import read_archive
from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.tree import check_count
from tmgrade.formats.dialects.pack import read_document
from tmgrade.formats.dialects.pack.model import PACK, mentions_pack, model_of
from tmgrade.formats.dialects.pack.reader import chain_export
from tmgrade.formats.dialects.structured import read_values
from tmgrade.formats.dialects.texts import read_text
from tmgrade.formats.model.dialect import GENERIC, JSON, Dialect
from tmgrade.formats.model.ids import own_or_numbered
from tmgrade.formats.model.threats import Remark, ThreatModel
from tmgrade.formats.replies.answer import Answer, answer_in
from tmgrade.formats.tools import TOOLS
from tmgrade.formats.tools.microsoft import MICROSOFT

DIALECTS = (PACK, *GENERIC, *(Dialect(each.name, each.title) for each in TOOLS), MICROSOFT)

_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_MOST_REMARKS = 50
_NO_THREATS = (
    "No threats were found. Send a list or a table with a key or column such as `threat` or `scenario`, "
    "or headings or numbered items under a heading about threats."
)


def read_model(
    data: bytes,
    rubric: Rubric = "threats",
    limits: Limits = DEFAULT_LIMITS,
    fields: Mapping[str, str] | None = None,
) -> ThreatModel:
    """The threat model in `data`, or `UnreadableDocumentError`. The rubric `full` reads only the pack.

    `fields` names the column, key or label that holds a field of each threat: `{"text": "Bedrohung"}`.
    """
    if rubric == "full":
        return model_of(read_document(data, limits))
    return model_in(opened(data, limits), limits, fields)


def model_in(answer: Answer | bytes, limits: Limits, fields: Mapping[str, str] | None = None) -> ThreatModel:
    """As `read_model`, for what is already `opened`."""
    names = Vocabulary(fields or {})
    if isinstance(answer, bytes):
        model = read_archive(answer, names, limits)
    elif answer.text is None:
        model = read_values([("", answer.value)], JSON, names, limits)
    else:
        model = read_text(answer.text, names, limits)
    if model is None:
        raise UnreadableDocumentError(_NO_THREATS)
    wrapper = None if isinstance(answer, bytes) else answer.unwrapped_from
    return _finished(model.remarking(Remark("unwrapped", wrapper)) if wrapper else model, limits)


def foreign_dialect(data: bytes, limits: Limits = DEFAULT_LIMITS) -> str | None:
    """The title of the dialect of the `foreign_model` in `data`, if it has one."""
    model = foreign_model(data, limits)
    return next(each.title for each in DIALECTS if each.name == model.dialect) if model else None


def foreign_model(data: bytes, limits: Limits) -> ThreatModel | None:
    """The threat model in `data`, unless it is a guess, the pack or an attempt at the pack."""
    try:
        answer = opened(data, limits)
        if isinstance(answer, Answer) and mentions_pack(answer):
            return None
        model = model_in(answer, limits)
    except UnreadableDocumentError:
        return None
    is_foreign = (
        model.dialect != PACK.name and (model.threats or model.dialect != JSON.name) and not model.is_guessed
    )
    return model if is_foreign else None


def opened(data: bytes, limits: Limits) -> Answer | bytes:
    """The answer in `data`, or the bytes of a zip file such as a workbook."""
    if len(data) > limits.max_body_bytes:
        raise too_large(limits.max_body_bytes)
    if data.startswith(GZIP_MAGIC):
        data = inflate(data, limits.max_body_bytes)
    if data.startswith(_OLD_OFFICE_MAGIC):
        raise UnreadableDocumentError("The file is an old or locked Office file. Save it as .xlsx or .docx.")
    return data if data.startswith(ZIP_MAGIC) else chain_export(answer_in(data, limits, UNICODE_OR_WINDOWS))


def _finished(model: ThreatModel, limits: Limits) -> ThreatModel:
    """With the limits checked, unique ids, and no more remarks than a person would read."""
    check_count(len(model.threats), limits.max_items, "threats")
    check_count(sum(map(len, model.inventory.entries.values())), limits.max_items, "inventory items")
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
        kept += [each._replace(message=snippet(each.message, 600)) for each in alike[:_MOST_REMARKS]]
        if len(alike) > _MOST_REMARKS:
            kept.append(
                alike[0]._replace(message=f"There are {len(alike) - _MOST_REMARKS:,} more such parts.")
            )
    return kept
