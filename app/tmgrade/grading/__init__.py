"""One document to one report."""
