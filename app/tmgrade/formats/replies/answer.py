"""Taking a model's answer out of its reply, whatever dialect the answer is in."""

import re
from dataclasses import dataclass, replace
from typing import Any

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.jsonio.parsing import parse
from tmgrade.core.jsonio.reading import plain_bytes
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.encoding import UNICODE, Encodings, as_bytes, decode
from tmgrade.formats.replies.envelopes import opened
from tmgrade.formats.replies.failures import check_error_text
from tmgrade.formats.replies.reasoning import without_reasoning
from tmgrade.formats.replies.unwrap import bulk_of, unwrap

_STRING = "a JSON string"
_MOST_WRAPPERS = 6
_STARTS_AS_JSON = re.compile(rb"\s*[{\[]")
_MEDIA = {
    "a PNG image": rb"\x89PNG\r?\n",
    "a JPEG image": rb"\xff\xd8\xff",
    "a GIF image": rb"GIF8[79]a",
    "a WebP image": rb"RIFF.{4}WEBP",
    "a TIFF image": rb"II\*\x00|MM\x00\*",
    "a HEIF image": rb"\x00{3}.ftyp(?:hei|mif|avi)",
    "an SVG image": rb"(?:<[?!][^>]{0,300}>\s*){0,4}<svg[\s>]",
    "a PDF file": rb"%PDF-\d",
}
_MEDIUM = re.compile(b"|".join(b"(%b)" % start for start in _MEDIA.values()), re.DOTALL)


@dataclass(frozen=True)
class Answer:
    """What a model answered. `text` is None when all of it is JSON, and `value` then holds that.

    Reasoning leaves its line breaks in `text`, so lines count as they do in the model's reply.
    `wrappers` says what the answer was taken out of, outermost first.
    """

    value: Any = None
    text: str | None = None
    wrappers: tuple[str, ...] = ()

    @property
    def unwrapped_from(self) -> str | None:
        """Ends the sentence "It was taken out of …"."""
        return " inside ".join(reversed(self.wrappers)) or None

    def as_json(self, limits: Limits = DEFAULT_LIMITS, *, lists: bool = False) -> "Answer":
        """The one object among the text's fences and prose; with `lists`, a list of objects counts too."""
        if self.text is None:
            return self
        try:
            value = unwrap(self.text, limits, lists=lists)
        except UnreadableDocumentError as error:
            raise _within(self.wrappers, error) from None
        wrappers = (*self.wrappers, "surrounding text")
        if envelope := opened(value):  # as in a log, or after the headers that `curl -i` prints
            inner = _unwrapped(as_bytes(envelope[1]), (*wrappers, envelope[0]), limits, UNICODE)
            return inner.as_json(limits, lists=lists)
        return Answer(value, wrappers=wrappers)


def answer_in(data: bytes, limits: Limits = DEFAULT_LIMITS, allowed: Encodings = UNICODE) -> Answer:
    """The answer, free of gzip, envelopes, string encoding and reasoning.

    `UnreadableDocumentError` names what came in its place: nothing, a refusal, a reply that its token limit
    cut off, reasoning alone, an image or a PDF. It is a `ProviderFailedError` if the call itself failed.
    """
    return _unwrapped(data, (), limits, allowed)


def _unwrapped(data: bytes, wrappers: tuple[str, ...], limits: Limits, allowed: Encodings) -> Answer:
    while len(wrappers) <= _MOST_WRAPPERS:
        try:
            answer = _read(data, limits, allowed)
            inner = _inside(answer, wrappers, limits)
        except UnreadableDocumentError as error:
            raise _within(wrappers, error) from None
        if inner is None:
            return replace(answer, wrappers=wrappers) if wrappers else answer
        wrappers, data = (*wrappers, inner[0]), as_bytes(inner[1])
    raise LimitError(f"The answer is wrapped more than {_MOST_WRAPPERS} times.", limit=_MOST_WRAPPERS)


def _read(data: bytes, limits: Limits, allowed: Encodings) -> Answer:
    if medium := _MEDIUM.match(data):
        name = next(name for name, found in zip(_MEDIA, medium.groups(), strict=True) if found)
        raise UnreadableDocumentError(f"The input is {name}. Send the text that the model wrote.")
    data = plain_bytes(data, limits)
    try:
        return Answer(parse(data, limits))
    except UnreadableDocumentError as error:
        if isinstance(error, LimitError) and _STARTS_AS_JSON.match(data):
            raise
        return Answer(text=decode(data, allowed))


def _inside(answer: Answer, wrappers: tuple[str, ...], limits: Limits) -> tuple[str, str] | None:
    """The outermost wrapper's name, and what it holds."""
    if answer.text is not None:
        check_error_text(answer.text)
        return without_reasoning(answer.text) or _amid_text(answer.text, limits)
    if isinstance(answer.value, str):
        return None if _STRING in wrappers else (_STRING, answer.value)
    return opened(answer.value)


def _amid_text(text: str, limits: Limits) -> tuple[str, str] | None:
    """An envelope in a fence or a log, which a reader of lists would take for one threat."""
    if '"threats"' in text:  # an envelope would have escaped the quotes, so this spares a document a parse
        return None
    envelope = opened(bulk_of(text, limits))
    return envelope and (f"{envelope[0]} inside surrounding text", envelope[1])


def _within(wrappers: tuple[str, ...], error: UnreadableDocumentError) -> UnreadableDocumentError:
    if not wrappers:
        return error
    return type(error)(f"The answer in {wrappers[-1]} cannot be read. {error.detail}", **error.extra)
