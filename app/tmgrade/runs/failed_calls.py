"""The document that fills a slot when the model itself gave no answer, so that it counts 0 with its cause."""

import json

_START = b'{"type": "failed-generation", '
_MOST_KEPT = 200_000


def failed_call(code: str, message: str, output: bytes) -> bytes:
    """In the shape of a provider's error, which every rubric finds unreadable. `code` names the cause."""
    error = {"code": code, "message": message, "output": output[:_MOST_KEPT].decode(errors="replace")}
    return _START + b'"error": ' + json.dumps(error).encode() + b"}\n"


def is_failed_call(document: bytes) -> bool:
    """A poor answer is not one: asking again until it reads would flatter the model."""
    return document.startswith(_START)
