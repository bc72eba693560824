"""The exports of a stored prediction, and the check of a pipeline's own."""

from tmgrade.core.errors import NotFoundError
from tmgrade.core.limits import Limits
from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.pack import read_document
from tmgrade.formats.dialects.registry import read_model
from tmgrade.formats.exports import ExportKind, export, export_model
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.grading.rules import check_export
from tmgrade.reports.rules import ExportCheck
from tmgrade.server.service.core import Service, get_prediction
from tmgrade.server.store import predictions


def tag(service: Service, prediction_id: str) -> str:
    """An export depends on the document and its run's rubric alone, which never change."""
    with service.db.read() as conn:
        return get_prediction(conn, prediction_id).document_sha256


def write(service: Service, prediction_id: str, kind: ExportKind) -> bytes:
    stored, rubric = _stored(service, prediction_id)
    return service.graders.run(_write, stored, rubric, kind, service.limits)


def check(service: Service, prediction_id: str, kind: ExportKind, data: bytes) -> ExportCheck:
    stored, rubric = _stored(service, prediction_id)
    return service.graders.run(_check, stored, rubric, kind, data, service.limits)


def _stored(service: Service, prediction_id: str) -> tuple[bytes, Rubric]:
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        return predictions.document(conn, prediction), prediction.score.rubric


def _write(stored: bytes, rubric: Rubric, kind: ExportKind, limits: Limits) -> bytes:
    model = _other_dialect(stored, rubric, limits)
    return (export_model(model, kind) if model else export(read_document(stored, limits), kind)).encode()


def _check(stored: bytes, rubric: Rubric, kind: ExportKind, data: bytes, limits: Limits) -> ExportCheck:
    if model := _other_dialect(stored, rubric, limits):
        raise NotFoundError(
            f"Only the exports of prompt pack 3.0 are checked, and this document is {model.dialect}.",
            code="no-export",
        )
    return check_export(read_document(stored, limits), kind, data, limits)


def _other_dialect(stored: bytes, rubric: Rubric, limits: Limits) -> ThreatModel | None:
    """What was graded, unless that is the pack."""
    if rubric == "full":
        return None
    model = read_model(stored, rubric, limits)
    return None if model.dialect == "pack" else model
