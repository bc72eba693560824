"""tmgrade inside other evaluation tools."""
