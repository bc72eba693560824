"""Prompt pack 3.0: its reader, its schema, and a read-only view that is safe on any shape."""
