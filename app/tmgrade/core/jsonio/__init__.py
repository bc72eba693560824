"""JSON: strict parsing, unwrapping, a view that is safe on any shape, and schema checks."""
