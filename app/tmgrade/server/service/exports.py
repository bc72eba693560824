"""The exports of a stored prediction, and the check of a pipeline's own."""

from tmgrade.core.errors import NotFoundError
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.pack import read_document
from tmgrade.formats.dialects.registry import read_model
from tmgrade.formats.exports import ExportKind, export, export_model
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.grading.rules import check_export
from tmgrade.grading.score import Score
from tmgrade.reports.rules import ExportCheck
from tmgrade.server.service.core import Service, get_prediction
from tmgrade.server.store import predictions


def tag(service: Service, prediction_id: str) -> str:
    """The ETag of a prediction's exports. They depend only on its document and rubric, which never change."""
    with service.db.read() as conn:
        return get_prediction(conn, prediction_id).document_sha256


def write(service: Service, prediction_id: str, kind: ExportKind) -> bytes:
    stored, score = _stored(service, prediction_id)
    return service.graders.run(_write, stored, score, kind, service.limits)


def check(service: Service, prediction_id: str, kind: ExportKind, data: bytes) -> ExportCheck:
    stored, score = _stored(service, prediction_id)
    return service.graders.run(_check, stored, score, kind, data, service.limits)


def _stored(service: Service, prediction_id: str) -> tuple[bytes, Score]:
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        return predictions.document(conn, prediction), prediction.score


def _write(stored: bytes, score: Score, kind: ExportKind, limits: Limits) -> bytes:
    model = _other_dialect(stored, score, limits)
    return (export_model(model, kind) if model else export(read_document(stored, limits), kind)).encode()


def _check(stored: bytes, score: Score, kind: ExportKind, data: bytes, limits: Limits) -> ExportCheck:
    if model := _other_dialect(stored, score, limits):
        raise NotFoundError(
            f"Only the exports of prompt pack 3.0 are checked, and this document is {model.dialect}.",
            code="no-export",
        )
    return check_export(read_document(stored, limits), kind, data, limits)


def _other_dialect(stored: bytes, score: Score, limits: Limits) -> ThreatModel | None:
    """The stored document as a threat model, or None if it is a prompt pack document."""
    if score.rubric == "full":
        return None
    model = read_model(stored, score.rubric, limits, score.fields)
    return None if model.dialect == "pack" else model
