"""Reading a prediction as its model wrote it."""

import re
from typing import Any

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import CLASSES
from tmgrade.formats.dialects.pack.view import Document
from tmgrade.formats.replies.answer import Answer, answer_in

_KINDS = {list: "a list", str: "a string", bool: "true or false", type(None): "null"}
_SECTIONS = {"chain_meta", "inventory", "threats"}
# A step of the pack's chain, named at the start of a line under any markup.
_STEP = re.compile(r"^[^\w\n\"|]{0,12}(?:(?:Step )?\d+\W{1,6})?(P-[a-z]+(?:-[a-z]+){0,4})\b", re.MULTILINE)
_EXPORT_STEP = "P-export-json"


def read_document(data: bytes, limits: Limits = DEFAULT_LIMITS) -> Document:
    """The one JSON object in `data`, or `UnreadableDocumentError`."""
    return document_in(answer_in(data, limits), limits)


def document_in(answer: Answer, limits: Limits = DEFAULT_LIMITS) -> Document:
    answer = without_wrapper_key(chain_export(answer).as_json(limits))
    if not isinstance(answer.value, dict):
        kind = _KINDS.get(type(answer.value), "a number")
        raise UnreadableDocumentError(f"The JSON is {kind}, not an object.")
    document = Document(answer.value, unwrapped_from=answer.unwrapped_from)
    _check_items(document, limits)
    return document


def chain_export(answer: Answer) -> Answer:
    """The `P-export-json` section of a run of the whole chain. Any other answer stays as it is."""
    text = answer.text
    if text is None or _EXPORT_STEP not in text:
        return answer
    steps = list(_STEP.finditer(text))
    ends = [*(step.start() for step in steps[1:]), len(text)]
    exports = [
        (step.end(), end)
        for step, end in zip(steps, ends, strict=False)
        if step[1] == _EXPORT_STEP and text.find("{", step.end(), end) >= 0
    ]
    if len(exports) != 1:
        return answer
    start, end = exports[0]
    section = "\n" * text.count("\n", 0, start) + text[start:end]
    return Answer(text=section, wrappers=(*answer.wrappers, f"the {_EXPORT_STEP} section of a chain run"))


def without_wrapper_key(answer: Answer) -> Answer:
    """The document under an object's only key. Any other answer stays as it is."""
    value: Any = answer.value
    if type(value) is dict and len(value) == 1:
        [(key, inner)] = value.items()
        if key not in _SECTIONS and type(inner) is dict and inner.keys() & _SECTIONS:
            return Answer(inner, wrappers=(*answer.wrappers, f"the key {quote(key)}"))
    return answer


def _check_items(document: Document, limits: Limits) -> None:
    inventory = document.child("inventory")
    counts = {
        "inventory items": sum(len(inventory.items(name)) for name in CLASSES),
        "threats": len(document.items("threats")),
    }
    for what, count in counts.items():
        if count > limits.max_items:
            raise LimitError(
                f"The document has {count:,} {what}; the limit is {limits.max_items:,}.",
                limit=limits.max_items,
            )
