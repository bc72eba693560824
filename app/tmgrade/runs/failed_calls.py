"""The document that fills a slot when the model itself gave no answer, so that it counts 0 with its cause."""

import json

_START = b'{"type": "failed-generation", '
_MOST_KEPT = 200_000


def failed_call(code: str, message: str, output: bytes) -> bytes:
    """The document for a call that gave no answer. `code` names the cause.

    It has the shape of a provider's error, which every rubric finds unreadable.
    """
    error = {"code": code, "message": message, "output": output[:_MOST_KEPT].decode(errors="replace")}
    return _START + b'"error": ' + json.dumps(error).encode() + b"}\n"


def is_failed_call(document: bytes) -> bool:
    """Whether `failed_call` wrote this document.

    A poor answer is no failed call: asking again until it can be read would flatter the model.
    """
    return document.startswith(_START)
