"""Carrying an upload's receipt across the redirect that keeps a reload from sending the files again.

It travels in a cookie, since any replica may serve the next page, and words in an address could be anyone's.
"""

import base64
import gzip

from fastapi import Request, Response
from pydantic import BaseModel

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.encoding import inflate
from tmgrade.core.text.phrasing import plural
from tmgrade.reports.answers import ReviewReceipt
from tmgrade.server.web.mount import prefix_of

_COOKIE = "tmgrade_receipt"
_SECONDS = 300
# By default nginx has 4 kB for all of a reply's headers.
_MOST_PACKED = 2400
_MOST_UNPACKED = 200_000


class Receipt(BaseModel):
    run: str
    accepted: int
    skipped: int
    predictions: list[str]
    warnings: list[str]
    predictions_omitted: int = 0
    warnings_omitted: int = 0


def hand_over(request: Request, response: Response, given: ReviewReceipt) -> None:
    lines = [f"{it.system_id} / {it.format}: {plural(it.answers, 'answer')}" for it in given.predictions]
    receipt = Receipt(**given.model_dump(exclude={"predictions"}), predictions=lines)
    # Warnings go last, since the list below the receipt shows each prediction's progress anyway.
    while len(packed := _packed(receipt)) > _MOST_PACKED:
        longer = receipt.predictions or receipt.warnings
        del longer[len(longer) * 3 // 4 :]
        receipt.predictions_omitted = len(given.predictions) - len(receipt.predictions)
        receipt.warnings_omitted = len(given.warnings) - len(receipt.warnings)
    response.set_cookie(_COOKIE, packed, max_age=_SECONDS, path=_path(request), httponly=True)


def handed_over(request: Request, run: str) -> Receipt | None:
    if _COOKIE not in request.cookies:
        return None
    try:
        packed = base64.urlsafe_b64decode(request.cookies[_COOKIE] + "==")
        receipt = Receipt.model_validate_json(inflate(packed, _MOST_UNPACKED))
    except (ValueError, TmgradeError):
        return None
    return receipt if receipt.run == run else None


def forget(request: Request, response: Response) -> None:
    """A receipt that showed again would read as another upload."""
    response.delete_cookie(_COOKIE, path=_path(request), httponly=True)


def _packed(receipt: Receipt) -> str:
    return base64.urlsafe_b64encode(gzip.compress(receipt.model_dump_json().encode())).decode().rstrip("=")


def _path(request: Request) -> str:
    return f"{prefix_of(request)}/review/runs"
