"""The API's routes as methods."""

import gzip
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from tmgrade.client.transport import Transport
from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.encoding import as_bytes
from tmgrade.gold import Gold
from tmgrade.gold.task import packed_files
from tmgrade.reports.answers import PredictionReviews, ReviewReceipt
from tmgrade.reports.comparison import Comparison
from tmgrade.reports.gate import Gate, GateResult
from tmgrade.reports.judges import (
    JudgeKind,
    MissedThreat,
    PinnedThreats,
    PredictionVerdicts,
    RunToJudge,
    SpotCheck,
    Standing,
    UnjudgedPrediction,
    Verdict,
    VerdictReceipt,
)
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import (
    FilledSlot,
    GoldSummary,
    Page,
    PredictionSummary,
    RunInfo,
    RunSummary,
    ThreatList,
)
from tmgrade.reports.run import RunReport

M = TypeVar("M", bound=BaseModel)
Prediction = bytes | str | dict[str, Any] | list[Any] | None

DEFAULT_URL = "http://127.0.0.1:8000"
_GZIP_FROM = 4096


class Client:
    """A server's API. A refusal raises `TmgradeError` with the server's `status`, `code` and `detail`.

    A request that fails on the way, or with 502, 503 or 504, is sent again up to `retries` times.
    A regrade or a deletion that may have reached the server is not: it raises `outcome-unknown`.
    """

    def __init__(
        self, url: str = DEFAULT_URL, token: str | None = None, *, retries: int = 5, timeout: float = 120
    ) -> None:
        self._transport = Transport(url, token, retries=retries, timeout=timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def grade(
        self,
        data: Prediction,
        *,
        system_id: str | None = None,
        format: str | None = None,
        rubric: str | None = None,
    ) -> Report:
        """Grade a document without storing it."""
        return self._model(
            Report,
            "POST",
            "/v1/grade",
            {"system_id": system_id, "format": format, "rubric": rubric},
            **_body(data),
        )

    def declare(
        self,
        run: str,
        *,
        systems: Sequence[str] | None = None,
        formats: Sequence[str] | None = None,
        trials: int | None = None,
        metadata: Mapping[str, Any] | None = None,
        suite: str | None = None,
        rubric: str | None = None,
        matcher: Literal["built-in", "none"] | None = None,
        judge: str | None = None,
        fields: Mapping[str, str] | None = None,
    ) -> RunInfo:
        given = {"systems": systems, "formats": formats, "trials": trials, "metadata": metadata}
        given |= {"suite": suite, "rubric": rubric, "matcher": matcher, "judge": judge, "fields": fields}
        spec = {key: value for key, value in given.items() if value is not None}
        return self._model(RunInfo, "PUT", _path("runs", run), json=spec)

    def run(self, run: str) -> RunInfo:
        """What an existing run expects. Unlike `declare`, this never creates it."""
        return self._model(RunInfo, "GET", _path("runs", run))

    def submit(
        self,
        run: str,
        data: Prediction,
        *,
        system_id: str | None = None,
        format: str | None = None,
        trial: int = 1,
        record_failure: bool = False,
        rubric: str | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        seconds: float | None = None,
        cost_usd: float | None = None,
    ) -> Report:
        """Grade and store. With `record_failure`, output that holds no document is stored as unreadable."""
        query = {
            "system_id": system_id,
            "format": format,
            "trial": trial,
            "record_failure": record_failure,
            "rubric": rubric,
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "seconds": seconds,
            "cost_usd": cost_usd,
        }
        return self._model(Report, "POST", _path("runs", run, "predictions"), query, **_body(data))

    def report(self, run: str, *, judge: str | None = None) -> RunReport:
        """A run's report, by the run's own judge unless another is named."""
        return self._model(RunReport, "GET", _path("runs", run, "report"), {"judge": judge})

    def prediction(self, prediction_id: str, *, judge: str | None = None) -> Report:
        return self._model(Report, "GET", _path("predictions", prediction_id), {"judge": judge})

    def threats(self, prediction_id: str) -> ThreatList:
        """The threats as the server read them."""
        return self._model(ThreatList, "GET", _path("predictions", prediction_id, "threats"))

    def document(self, prediction_id: str) -> bytes:
        return self._transport.send("GET", _path("predictions", prediction_id, "document")).content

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

    def predictions(self, run: str, *, current: bool | None = None) -> Iterator[PredictionSummary]:
        """Every revision in a run, newest first. With `current`, only those that count."""
        return self._pages(Page[PredictionSummary], _path("runs", run, "predictions"), {"current": current})

    def slots(self, run: str) -> Iterator[FilledSlot]:
        """The slots that are filled. The scope `submit` is enough, so a pipeline can resume."""
        return self._pages(Page[FilledSlot], _path("runs", run, "slots"), {})

    def compare(self, run: str, baseline: str, *, judge: str | None = None) -> Comparison:
        return self._model(Comparison, "GET", _path("runs", run, "compare", baseline), {"judge": judge})

    def gate(self, run: str, gate: Gate | Mapping[str, Any]) -> GateResult:
        """Check a run against a gate. A failed gate is a result with `passed` false, not an error."""
        # Without its defaults, so that an older server is sent no key that it would refuse.
        body = gate.model_dump(exclude_defaults=True) if isinstance(gate, Gate) else dict(gate)
        return self._model(GateResult, "POST", _path("runs", run, "gate"), json=body)

    def seal(self, run: str) -> RunInfo:
        return self._model(RunInfo, "POST", _path("runs", run, "seal"))

    def regrade(self, run: str, *, gold: Literal["pinned", "current"] = "pinned") -> RunReport:
        """Grade a run again under the server's release, and wait until that is done."""
        path = _path("runs", run, "regrade")
        return self._model(RunReport, "POST", path, json={"gold": gold}, timeout=None, repeatable=False)

    def delete(self, run: str) -> None:
        self._transport.send("DELETE", _path("runs", run), repeatable=False)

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
        return self._transport.send("GET", _path("runs", run, *file), query).content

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

    def pinned_threats(self, prediction_id: str) -> PinnedThreats:
        """The task, known and ruled-out threats that a prediction is judged on: its run's, not today's."""
        return self._model(PinnedThreats, "GET", _path("predictions", prediction_id, "known-threats"))

    def put_verdicts(
        self,
        prediction_id: str,
        judge: str,
        verdicts: Sequence[Verdict | Mapping[str, Any]],
        *,
        kind: JudgeKind = "model",
        threats: Sequence[Standing | Mapping[str, Any]] = (),
    ) -> VerdictReceipt:
        """Store verdicts, and standings in `threats`: all or none, each in place of the judge's last."""
        given = {"verdicts": [dict(it) for it in verdicts], "threats": [dict(it) for it in threats]}
        path = _path("predictions", prediction_id, "verdicts", judge)
        return self._model(VerdictReceipt, "PUT", path, json={"kind": kind, **given})

    def verdicts(self, prediction_id: str, judge: str | None = None) -> PredictionVerdicts:
        """The standing verdicts of one judge, or of all that the token may see."""
        path = _path("predictions", prediction_id, "verdicts", *([judge] if judge else []))
        return self._model(PredictionVerdicts, "GET", path)

    def runs_to_judge(self, judge: str) -> list[RunToJudge]:
        """The runs that name this judge, oldest first."""
        return list(self._pages(Page[RunToJudge], "/v1/runs-to-judge", {"judge": judge}))

    def unjudged(self, run: str, judge: str) -> list[UnjudgedPrediction]:
        """The current, readable predictions on which this judge lacks a verdict or a standing."""
        return list(self._pages(Page[UnjudgedPrediction], _path("runs", run, "unjudged"), {"judge": judge}))

    def spot_check(self, run: str, size: int | None = None) -> SpotCheck:
        """The first cells for a person to judge."""
        return self._model(SpotCheck, "GET", _path("runs", run, "spot-check"), {"size": size})

    def add_missed_threat(
        self,
        prediction_id: str,
        reviewer_id: str,
        description: str,
        *,
        title: str = "",
        severity: str | None = None,
    ) -> MissedThreat:
        """Note a threat that the prediction missed, for `tmgrade gold suggest`."""
        path = _path("predictions", prediction_id, "reviews", reviewer_id, "missed-threats")
        threat = {"description": description, "title": title, "severity": severity}
        return self._model(MissedThreat, "POST", path, json=threat)

    def correct_missed_threat(self, threat: MissedThreat, **changes: str | None) -> MissedThreat:
        """Change the `description`, `title` or `severity` of a threat that a reviewer added."""
        fields = threat.model_dump(include={"description", "title", "severity"}) | changes
        return self._model(MissedThreat, "PUT", _missed_path(threat), json=fields)

    def remove_missed_threat(self, threat: MissedThreat) -> None:
        self._transport.send("DELETE", _missed_path(threat), repeatable=False)

    def missed_threats(self, run: str) -> list[MissedThreat]:
        return list(self._pages(Page[MissedThreat], _path("runs", run, "missed-threats"), {}))

    def systems(self, suite: str | None = None) -> list[GoldSummary]:
        """The gold systems that a new run expects."""
        return list(self._pages(Page[GoldSummary], "/v1/gold", {"suite": suite}))

    def context(self, system_id: str) -> dict[str, Any]:
        """What the operator tells a pipeline about a system."""
        context: dict[str, Any] = self._transport.send("GET", _path("gold", system_id, "context")).json()
        return context

    def description(self, system_id: str) -> bytes:
        """A system's design document, which a pipeline reads in the format `text`."""
        return self._transport.send("GET", _path("gold", system_id, "description.md")).content

    def known_threats(self, system_id: str) -> dict[str, Any]:
        """The system's `threats.json`."""
        known: dict[str, Any] = self._transport.send("GET", _path("gold", system_id, "threats")).json()
        return known

    def diagram(self, system_id: str, kind: Literal["mmd", "svg", "png"]) -> bytes:
        return self._transport.send("GET", _path("gold", system_id, f"diagram.{kind}")).content

    def upload_gold(self, gold: Gold) -> GoldSummary:
        """Add or replace a system, with the description and diagrams in the folder that it came from."""
        more = {"known_threats": gold.threats, "task_files": packed_files(gold)}
        document = gold.inventory | {"contract": gold.contract} | {key: it for key, it in more.items() if it}
        return self._model(GoldSummary, "PUT", _path("gold", gold.system_id), json=document)

    def retire_gold(self, system_id: str) -> None:
        self._transport.send("DELETE", _path("gold", system_id), repeatable=False)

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
            return model.model_validate_json(self._transport.send(method, path, query, **options).content)
        except ValidationError:
            raise TmgradeError(
                f"{self._transport.shown_url} did not answer {path} as tmgrade does."
            ) from None


def _missed_path(threat: MissedThreat) -> str:
    added_by = ("predictions", threat.prediction_id, "reviews", threat.reviewer_id)
    return _path(*added_by, "missed-threats", str(threat.id))


def _path(*parts: str) -> str:
    # A part of only dots would be resolved away, and reach another route.
    return "/v1/" + "/".join(quote(part, safe="") if part.strip(".") else "%2E" for part in parts)


def _body(data: Prediction) -> dict[str, Any]:
    content = as_bytes(data)
    if len(content) < _GZIP_FROM:
        return {"content": content}
    return {"content": gzip.compress(content, compresslevel=1), "headers": {"Content-Encoding": "gzip"}}
