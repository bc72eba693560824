"""Sending a request, sending it again where that is safe, and turning a refusal into an error."""

import re
import time
from collections.abc import Mapping
from typing import Any

import httpx

from tmgrade.core.errors import TmgradeError, UnavailableError
from tmgrade.core.text.urls import without_password

_LONGEST_WAIT = 10.0
# The request was turned away, so nothing was done.
_NOT_NOW = (408, 429, 503)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
# A proxy lost the reply or stopped waiting for it, and the server may still be at work.
_NO_REPLY = (502, 504)
_MAY_BE_DONE = "The server may have carried out the request, or still be at it, so it was not sent again."


class Transport:
    def __init__(self, url: str, token: str | None, *, retries: int, timeout: float) -> None:
        self.shown_url = without_password(url)
        if not url.startswith(("http://", "https://")):
            raise TmgradeError(f"A server's URL starts with http:// or https://, unlike {self.shown_url!r}.")
        token = (token or "").strip()
        # The library's own complaints would quote the token, or a part of the password.
        if not re.fullmatch("[ -~]*", token):
            raise TmgradeError("The token cannot be used: it has a line break or a letter beyond ASCII.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        except (httpx.InvalidURL, UnicodeError) as error:
            cause = error if self.shown_url == url else "check its port, and percent-encode its password"
            raise TmgradeError(f"The URL {self.shown_url!r} cannot be used: {cause}.") from None
        self._retries = retries

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        repeatable: bool = True,
        **options: Any,
    ) -> httpx.Response:
        """Send a request, with retries.

        One that is not `repeatable` is sent again only if it is known to have done nothing.
        """
        params = {key: value for key, value in (query or {}).items() if value is not None}
        failure: TmgradeError
        for attempt in range(self._retries + 1):
            wait = 0.1 * 2**attempt
            try:
                response = self._http.request(method, path, params=params, **options)
            except httpx.TransportError as error:
                failure = UnavailableError(f"Cannot reach {self.shown_url}: {error}.", code="unreachable")
                may_be_done = not isinstance(error, _NEVER_SENT)
            else:
                if response.is_success:
                    return response
                failure = _refusal(response)
                may_be_done = response.status_code in _NO_REPLY
                if not may_be_done and response.status_code not in _NOT_NOW:
                    break
                asked = response.headers.get("retry-after", "")
                wait = float(asked) if asked.isdecimal() else wait
            if may_be_done and not repeatable:
                unknown = TmgradeError(f"{failure.detail} {_MAY_BE_DONE}", code="outcome-unknown")
                unknown.status = failure.status
                raise unknown
            if attempt < self._retries:
                time.sleep(min(wait, _LONGEST_WAIT))
        raise failure


def _refusal(response: httpx.Response) -> TmgradeError:
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        extra = {
            key: value for key, value in response.json().items() if key not in ("type", "title", "status")
        }
        error = TmgradeError(extra.pop("detail", response.reason_phrase), **extra)
    else:
        error = TmgradeError(
            f"{response.url.host} answered {response.status_code} {response.reason_phrase}.",
            code="http-error",
        )
    error.status = response.status_code
    return error
