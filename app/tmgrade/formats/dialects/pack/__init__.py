"""Prompt pack 3.0: its reader, its schema, and a read-only view that is safe on any shape."""

from tmgrade.formats.dialects.pack.reader import read_document
from tmgrade.formats.dialects.pack.view import Document

__all__ = ["Document", "read_document"]
