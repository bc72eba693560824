"""JSON files as people save them."""

import json
from typing import Any

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.parsing import parse
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.encoding import GZIP_MAGIC, decode, inflate, too_large


def read_json(data: bytes, limits: Limits = DEFAULT_LIMITS) -> Any:
    """Any JSON value, in any Unicode encoding. For files that people write: nothing is unwrapped."""
    return parse(plain_bytes(data, limits), limits)


def plain_bytes(data: bytes, limits: Limits) -> bytes:
    if len(data) > limits.max_body_bytes:
        raise too_large(limits.max_body_bytes)
    if data.startswith(GZIP_MAGIC):
        data = inflate(data, limits.max_body_bytes)
    if json.detect_encoding(data) != "utf-8":  # the parser takes UTF-8 as it is, with no copy
        data = decode(data).encode()
    if not data or data.isspace():
        raise UnreadableDocumentError("The input is empty.")
    return data
