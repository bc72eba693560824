"""Undoing what editors, shells and HTTP clients do to text."""

import gzip
import io
import json
import zlib
from typing import Any

from tmgrade.errors import TooLargeError, UnreadableDocumentError

GZIP_MAGIC = b"\x1f\x8b"


def as_bytes(data: bytes | str | dict[str, Any]) -> bytes:
    text = json.dumps(data) if isinstance(data, dict) else data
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


def to_utf8(data: bytes) -> bytes:
    """`data` as UTF-8 with no byte order mark, whether it came as that, UTF-16 or UTF-32."""
    encoding = json.detect_encoding(data)
    return data if encoding == "utf-8" else decode(data, encoding).lstrip("\ufeff").encode()


def decode(data: bytes, encoding: str = "utf-8") -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, "ignore")
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        name = encoding.upper().removesuffix("-SIG")
        raise UnreadableDocumentError(
            f"The input is not {name} text at line {line}, column {column}. Save it as UTF-8.",
            line=line,
            column=column,
        ) from None
