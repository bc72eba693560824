"""Keeping keys out of what is printed and stored, since providers and tools echo them."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from urllib.parse import parse_qsl, quote, urlsplit

from tmgrade.core.text.encoding import as_bytes

_MARK = b"[redacted]"
_SECRET_NAME = re.compile(r"(?i)(key|key_id|token|secret|password|credentials?|auth|authorization)$")
# A tool's `--sort-key` or `--json-key` names a field, which its answer then uses.
_FIELD_OPTION = re.compile(r"--(?!api|access|secret|license)\w+[-_]key")
# A key that a local server ignores is often a word such as "none", which an answer may also use.
_NO_SECRET = re.compile(r"\S{0,7}|[A-Za-z]{1,19}")
# So much of a key identifies it where the echo is cut short.
_START = 20
# AWS quotes this header when a signature is wrong, wherever the credentials came from.
_SESSION_TOKEN = rb"(?<=x-amz-security-token:)[\w+/=]+"


class Redactor:
    """Replaces the given secrets, and the value of each environment variable that is named like one."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        words = {word for secret in (*secrets, *_named_secret(os.environ.items())) for word in secret.split()}
        spellings = {
            as_bytes(spelling)
            for word in words
            if not _NO_SECRET.fullmatch(word)
            for spelling in (word, quote(as_bytes(word), safe=""), word.replace("/", r"\/"))
        }
        whole = [re.escape(each) for each in sorted(spellings, key=len, reverse=True)]
        begun = [re.escape(each[:_START]) + rb"[\w+/=%-]*" for each in spellings if len(each) > _START]
        self._pattern = re.compile(b"|".join([*whole, *begun, _SESSION_TOKEN]))

    @classmethod
    def for_model(cls, key: str | None, base_url: str | None, headers: Mapping[str, str]) -> "Redactor":
        url = urlsplit(base_url or "")
        return cls([key or "", url.password or "", *_named_secret([*parse_qsl(url.query), *headers.items()])])

    @classmethod
    def for_command(cls, words: Sequence[str]) -> "Redactor":
        """A redactor of the keys in a command line.

        They may be given as `--api-key KEY`, `--api-key=KEY` or `-H 'Authorization: Bearer KEY'`.
        """
        parts = re.split(r"[\s=:'\"]+", " ".join(words).replace("Bearer ", ""))
        return cls(_named_secret(pair for pair in pairwise(parts) if not _FIELD_OPTION.match(pair[0])))

    def content(self, content: bytes) -> bytes:
        return self._pattern.sub(_MARK, content)

    def text(self, text: str) -> str:
        return self.content(as_bytes(text)).decode(errors="replace")


def _named_secret(pairs: Iterable[tuple[str, str]]) -> list[str]:
    return [value for name, value in pairs if _SECRET_NAME.search(name)]
