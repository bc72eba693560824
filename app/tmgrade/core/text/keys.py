"""The form in which ids and names compare."""

import unicodedata

_SPACE = ord(" ")


def _fold(code: int) -> int:
    char = chr(code)
    return code if char in "+#" or unicodedata.category(char)[0] in "LMN" else _SPACE


class _Folding(dict[int, int]):
    def __missing__(self, code: int) -> int:
        folded = _fold(code)
        if code <= 0xFFFF:  # keeps the table small whatever is sent
            self[code] = folded
        return folded


_UNICODE = _Folding()
_ASCII = bytes(map(_fold, range(256))).lower()


def normalise(text: str) -> str:
    """The form in which ids, names and references compare: `Web_App` and `web app` are both `web-app`."""
    if text.isascii():
        return b"-".join(text.encode().translate(_ASCII).split()).decode()
    return "-".join(unicodedata.normalize("NFKC", text).casefold().translate(_UNICODE).split())
