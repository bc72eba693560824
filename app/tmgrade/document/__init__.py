"""Bytes to JSON to a read-only view that is safe on any shape."""

from tmgrade.dialects.pack.reader import read_document, read_json
from tmgrade.dialects.pack.view import Document

__all__ = ["Document", "read_document", "read_json"]
