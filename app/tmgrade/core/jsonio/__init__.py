"""JSON: strict parsing, paths, a view that is safe on any shape, and schema checks."""
