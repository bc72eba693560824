"""The exports of a stored prediction, and the check of a pipeline's own."""

from tmgrade.document import Document, read_document
from tmgrade.exports import ExportKind, export
from tmgrade.reports.rules import ExportCheck
from tmgrade.rules import check_export
from tmgrade.service import predictions
from tmgrade.service.core import Service, get_prediction


def tag(service: Service, prediction_id: str) -> str:
    """An export depends on the document alone, which never changes."""
    with service.db.read() as conn:
        return get_prediction(conn, prediction_id).document_sha256


def write(service: Service, prediction_id: str, kind: ExportKind) -> str:
    return export(_document(service, prediction_id), kind)


def check(service: Service, prediction_id: str, kind: ExportKind, data: bytes) -> ExportCheck:
    return check_export(_document(service, prediction_id), kind, data, service.limits)


def _document(service: Service, prediction_id: str) -> Document:
    return read_document(predictions.document(service, prediction_id), service.limits)
