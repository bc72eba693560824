"""Undoing what editors, shells and HTTP clients do to text."""

import gzip
import io
import json
import zlib
from contextlib import suppress
from typing import Any, Literal

from tmgrade.core.errors import TooLargeError, UnreadableDocumentError

GZIP_MAGIC = b"\x1f\x8b"

Encodings = Literal["unicode", "unicode or windows-1252"]
UNICODE: Encodings = "unicode"
# Windows-1252 is what Excel saves as plain CSV, and older Windows editors as text.
UNICODE_OR_WINDOWS: Encodings = "unicode or windows-1252"
# What a provider's client hands back. None is a reply with no content.
Reply = bytes | str | dict[str, Any] | list[Any] | None


def as_bytes(data: Reply) -> bytes:
    text = json.dumps(data) if isinstance(data, dict | list) else data or b""
    # Half a surrogate pair passes here, to be refused with its line and column.
    return text.encode(errors="surrogatepass") if isinstance(text, str) else text


def too_large(most: int) -> TooLargeError:
    return TooLargeError(f"The input is larger than the limit of {most:,} bytes.", limit=most)


def inflate(data: bytes, most: int) -> bytes:
    """Gunzip `data`, never holding more than `most` bytes of the result."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            inflated = stream.read(most + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableDocumentError(f"The input is not whole gzip data: {error}.") from None
    if len(inflated) > most:
        raise too_large(most)
    return inflated


def decode(data: bytes, allowed: Encodings = UNICODE) -> str:
    """The text of a file, with no byte order mark. Unicode is UTF-8, UTF-16 or UTF-32."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        halved = _only_halves_fail(data, encoding)
        if allowed == UNICODE_OR_WINDOWS and encoding == "utf-8" and not halved:
            with suppress(UnicodeDecodeError):
                return data.decode("cp1252")
        before = data[: error.start].decode(encoding, "ignore")
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        name = encoding.upper().removesuffix("-SIG")
        place = f"at line {line}, column {column}"
        detail = (
            f"The input holds half of a surrogate pair {place}: a character was cut in two."
            if halved
            else f"The input is not {name} text {place}. Save it as UTF-8."
        )
        raise UnreadableDocumentError(detail, line=line, column=column) from None


def _only_halves_fail(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding, "surrogatepass")
    except UnicodeDecodeError:
        return False
    return True
