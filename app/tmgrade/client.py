"""Talking to a tmgrade server."""

import gzip
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from tmgrade.errors import TmgradeError, UnavailableError
from tmgrade.gold import Gold
from tmgrade.reports.answers import PredictionReviews, ReviewReceipt
from tmgrade.reports.comparison import Comparison
from tmgrade.reports.gate import Gate, GateResult
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import GoldSummary, Page, PredictionSummary, RunInfo, RunSummary
from tmgrade.reports.run import RunReport
from tmgrade.text.encoding import as_bytes

M = TypeVar("M", bound=BaseModel)
Prediction = bytes | str | dict[str, Any]

DEFAULT_URL = "http://127.0.0.1:8000"
_PASSING = (429, 502, 503, 504)
_LONGEST_WAIT = 10.0
_GZIP_FROM = 4096


class Client:
    """A refusal raises `TmgradeError` with the server's `status`, `code` and `detail`.

    A request that fails on the way, or with 502, 503 or 504, is sent again up to `retries` times.
    """

    def __init__(
        self, url: str = DEFAULT_URL, token: str | None = None, *, retries: int = 5, timeout: float = 120
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise TmgradeError(f"A server's URL starts with http:// or https://, unlike {url!r}.")
        headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        try:
            self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise TmgradeError(f"The URL or the token cannot be used: {error}.") from None
        self._retries = retries

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def grade(self, data: Prediction, *, system_id: str | None = None, format: str | None = None) -> Report:
        """Grade and store nothing."""
        return self._model(
            Report, "POST", "/v1/grade", {"system_id": system_id, "format": format}, **_body(data)
        )

    def declare(
        self,
        run: str,
        *,
        systems: Sequence[str] | None = None,
        formats: Sequence[str] | None = None,
        trials: int | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> RunInfo:
        spec = {"systems": systems, "formats": formats, "trials": trials, "metadata": metadata}
        return self._model(RunInfo, "PUT", _path("runs", run), json=spec)

    def submit(
        self,
        run: str,
        data: Prediction,
        *,
        system_id: str | None = None,
        format: str | None = None,
        trial: int = 1,
        record_failure: bool = False,
    ) -> Report:
        """Grade and store. With `record_failure`, output that holds no document is stored as unreadable."""
        query = {"system_id": system_id, "format": format, "trial": trial, "record_failure": record_failure}
        return self._model(Report, "POST", _path("runs", run, "predictions"), query, **_body(data))

    def report(self, run: str) -> RunReport:
        return self._model(RunReport, "GET", _path("runs", run, "report"))

    def prediction(self, prediction_id: str) -> Report:
        return self._model(Report, "GET", _path("predictions", prediction_id))

    def document(self, prediction_id: str) -> bytes:
        return self._send("GET", _path("predictions", prediction_id, "document")).content

    def runs(
        self,
        *,
        since: datetime | None = None,
        complete: bool | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> Iterator[RunSummary]:
        """Every run that fits, newest first."""
        query = {f"metadata.{key}": value for key, value in (metadata or {}).items()}
        return self._pages(
            Page[RunSummary],
            "/v1/runs",
            {**query, "since": since and since.isoformat(), "complete": complete},
        )

    def predictions(self, run: str) -> Iterator[PredictionSummary]:
        """Every revision in a run, newest first."""
        return self._pages(Page[PredictionSummary], _path("runs", run, "predictions"), {})

    def compare(self, run: str, baseline: str) -> Comparison:
        return self._model(Comparison, "GET", _path("runs", run, "compare", baseline))

    def gate(self, run: str, gate: Gate | Mapping[str, Any]) -> GateResult:
        """A failed gate is a result with `passed` false, not an error."""
        body = gate.model_dump() if isinstance(gate, Gate) else dict(gate)
        return self._model(GateResult, "POST", _path("runs", run, "gate"), json=body)

    def seal(self, run: str) -> RunInfo:
        return self._model(RunInfo, "POST", _path("runs", run, "seal"))

    def regrade(self, run: str, *, gold: Literal["pinned", "current"] = "pinned") -> RunReport:
        """Waits for as long as the regrade takes."""
        return self._model(
            RunReport, "POST", _path("runs", run, "regrade"), json={"gold": gold}, timeout=None
        )

    def delete(self, run: str) -> None:
        self._send("DELETE", _path("runs", run))

    def sheets(
        self,
        run: str,
        sheet: Literal["overall", "threats", "labels"] | None = None,
        *,
        reviewer_id: str | None = None,
        systems: Sequence[str] | None = None,
        format: str | None = None,
        trial: int | None = None,
    ) -> bytes:
        """The blank review workbook, or one `sheet` of it as CSV."""
        file = ("sheets", f"{sheet}.csv") if sheet else ("sheets.xlsx",)
        query = {"reviewer_id": reviewer_id, "system_id": systems, "format": format, "trial": trial}
        return self._send("GET", _path("runs", run, *file), query).content

    def upload_review(
        self,
        run: str,
        data: bytes | str | dict[str, Any],
        *,
        reviewer_id: str | None = None,
        format: str | None = None,
        trial: int | None = None,
    ) -> ReviewReceipt:
        """Store the content of a filled sheet, workbook or corrections file."""
        query = {"reviewer_id": reviewer_id, "format": format, "trial": trial}
        return self._model(ReviewReceipt, "POST", _path("runs", run, "reviews"), query, **_body(data))

    def review(self, prediction_id: str, reviewer_id: str, answers: Mapping[str, Any]) -> ReviewReceipt:
        """Store any of a review's `overall`, `threats` and `labels`."""
        path = _path("predictions", prediction_id, "reviews", reviewer_id)
        return self._model(ReviewReceipt, "PUT", path, json=dict(answers))

    def reviews(self, prediction_id: str) -> PredictionReviews:
        return self._model(PredictionReviews, "GET", _path("predictions", prediction_id, "reviews"))

    def systems(self) -> list[GoldSummary]:
        """The gold systems that a new run expects."""
        return list(self._pages(Page[GoldSummary], "/v1/gold", {}))

    def context(self, system_id: str) -> dict[str, Any]:
        """What the operator tells a pipeline about a system."""
        context: dict[str, Any] = self._send("GET", _path("gold", system_id, "context")).json()
        return context

    def diagram(self, system_id: str, kind: Literal["mmd", "svg", "png"]) -> bytes:
        return self._send("GET", _path("gold", system_id, f"diagram.{kind}")).content

    def upload_gold(self, gold: Gold) -> GoldSummary:
        document = gold.inventory | {"contract": gold.contract}
        return self._model(GoldSummary, "PUT", _path("gold", gold.system_id), json=document)

    def retire_gold(self, system_id: str) -> None:
        self._send("DELETE", _path("gold", system_id))

    def _pages(self, page_type: type[Page[M]], path: str, query: Mapping[str, Any]) -> Iterator[M]:
        cursor = None
        while True:
            page = self._model(page_type, "GET", path, {**query, "cursor": cursor})
            yield from page.items
            if (cursor := page.next_cursor) is None:
                return

    def _model(
        self, model: type[M], method: str, path: str, query: Mapping[str, Any] | None = None, **options: Any
    ) -> M:
        try:
            return model.model_validate_json(self._send(method, path, query, **options).content)
        except ValidationError:
            raise TmgradeError(f"{self._http.base_url} did not answer {path} as tmgrade does.") from None

    def _send(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, **options: Any
    ) -> httpx.Response:
        params = {key: value for key, value in (query or {}).items() if value is not None}
        failure: TmgradeError
        for attempt in range(self._retries + 1):
            wait = 0.1 * 2**attempt
            try:
                response = self._http.request(method, path, params=params, **options)
            except httpx.TransportError as error:
                failure = UnavailableError(
                    f"Cannot reach {self._http.base_url}: {error}.", code="unreachable"
                )
            else:
                if response.is_success:
                    return response
                failure = _refusal(response)
                if response.status_code not in _PASSING:
                    break
                asked = response.headers.get("retry-after", "")
                wait = float(asked) if asked.isdecimal() else wait
            if attempt < self._retries:
                time.sleep(min(wait, _LONGEST_WAIT))
        raise failure


def _path(*parts: str) -> str:
    # A part of only dots would be resolved away, and reach another route.
    return "/v1/" + "/".join(quote(part, safe="") if part.strip(".") else "%2E" for part in parts)


def _body(data: Prediction) -> dict[str, Any]:
    content = as_bytes(data)
    if len(content) < _GZIP_FROM:
        return {"content": content}
    return {"content": gzip.compress(content, compresslevel=1), "headers": {"Content-Encoding": "gzip"}}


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
