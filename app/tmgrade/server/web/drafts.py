"""What `drafts.js` needs to keep a form's unsaved input in the browser, and to list it."""

import hashlib
import json

from fastapi import Request

from tmgrade.core.text.phrasing import snippet
from tmgrade.review.model import reviewer_key
from tmgrade.server.service.reviewing import System
from tmgrade.server.web.mount import prefix_of

_LONGEST_NAME = 80


def draft_key(prediction_id: str, part: int | str, reviewer: str) -> str:
    """`part` is a step's number, or one word for another form."""
    return f"tmgrade draft {prediction_id} {part} {reviewer_key(reviewer)}"


def digest(said: object) -> str:
    """A short name for what a form says, by which a page tells the service which answer it was shown."""
    return hashlib.sha256(ascii(said).encode()).hexdigest()[:16]


def draft_attributes(request: Request, key: str, system: System, what: str, address: str) -> dict[str, str]:
    """For the form at `address`, which the reviewer's list calls `what`."""
    slot = system.slot
    trial = f", trial {slot.trial}" if slot.trial > 1 else ""
    title = f"{snippet(slot.system_id, _LONGEST_NAME)}, from {slot.format}{trial}: {what}"
    about = {"run": system.run, "title": title, "address": prefix_of(request) + address}
    return {"data-draft": key, "data-about": json.dumps(about)}
