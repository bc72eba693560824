"""The rubric's four exports of a prediction."""

from tmgrade.exports.writing import MEDIA_TYPES, ExportKind, export

__all__ = ["MEDIA_TYPES", "ExportKind", "export"]
