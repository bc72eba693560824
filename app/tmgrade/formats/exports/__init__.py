"""The rubric's four exports of a prediction."""

from tmgrade.formats.exports.writing import MEDIA_TYPES, ExportKind, export, export_model

__all__ = ["MEDIA_TYPES", "ExportKind", "export", "export_model"]
