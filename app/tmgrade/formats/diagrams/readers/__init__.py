"""Other tools' diagrams, read as inventories."""
