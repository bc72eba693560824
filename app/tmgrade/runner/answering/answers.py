"""What is stored for a call. A failure is stored too, so that it counts 0 and its report names the cause."""

import json

from tmgrade.runner.calling.call import Outcome

_FAILED = b'{"type": "failed-generation", '
_MOST_KEPT = 200_000


def answer_of(outcome: Outcome) -> bytes:
    """A failure takes the shape of a provider's error, which every rubric finds unreadable."""
    if outcome.failure is None:
        return outcome.content
    error = {"message": outcome.detail, "output": outcome.content[:_MOST_KEPT].decode(errors="replace")}
    return _FAILED + b'"error": ' + json.dumps(error).encode() + b"}\n"


def is_failure(answer: bytes) -> bool:
    """A poor answer is not one: asking again until it reads would flatter the model."""
    return answer.startswith(_FAILED)
