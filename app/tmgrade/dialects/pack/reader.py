"""Reading a prediction as its model wrote it."""

from typing import Any

from tmgrade.dialects.pack.view import Document
from tmgrade.errors import LimitError, UnreadableDocumentError
from tmgrade.jsonio.parsing import CutOffError, TrailingTextError, parse
from tmgrade.jsonio.unwrap import opens_with_its_document, unwrap
from tmgrade.limits import DEFAULT_LIMITS, Limits
from tmgrade.text.encoding import GZIP_MAGIC, decode, inflate, to_utf8, too_large
from tmgrade.vocabulary import CLASSES

_KINDS = {list: "a list", str: "a string", bool: "true or false", type(None): "null"}


def read_document(data: bytes, limits: Limits = DEFAULT_LIMITS) -> Document:
    """The one JSON object in `data`, or `UnreadableDocumentError`."""
    value, wrapper = _value_in(_plain(data, limits), limits)
    if isinstance(value, str):
        value, wrapper = _decoded_again(value, limits), "a JSON string"
    if not isinstance(value, dict):
        raise UnreadableDocumentError(f"The JSON is {_KINDS.get(type(value), 'a number')}, not an object.")
    document = Document(value, unwrapped_from=wrapper)
    _check_items(document, limits)
    return document


def read_json(data: bytes, limits: Limits = DEFAULT_LIMITS) -> Any:
    """Any JSON value, in any Unicode encoding. For files that people write: nothing is unwrapped."""
    return parse(_plain(data, limits), limits)


def _plain(data: bytes, limits: Limits) -> bytes:
    if len(data) > limits.max_body_bytes:
        raise too_large(limits.max_body_bytes)
    if data.startswith(GZIP_MAGIC):
        data = inflate(data, limits.max_body_bytes)
    data = to_utf8(data)
    if not data or data.isspace():
        raise UnreadableDocumentError("The input is empty.")
    return data


def _value_in(data: bytes, limits: Limits) -> tuple[Any, str | None]:
    try:
        return parse(data, limits), None
    except (CutOffError, LimitError):
        raise
    except UnreadableDocumentError as error:
        text = decode(data)
        if opens_with_its_document(text) and not isinstance(error, TrailingTextError):
            raise
        return unwrap(text, limits), "surrounding text"


def _decoded_again(text: str, limits: Limits) -> Any:
    try:
        return _value_in(_plain(text.encode(), limits), limits)[0]
    except UnreadableDocumentError as error:
        detail = f"The input is a JSON string, and its text cannot be read. {error.detail}"
        raise type(error)(detail, **error.extra) from None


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
