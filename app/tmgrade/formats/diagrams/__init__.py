"""Drawing an inventory, and reading one from a diagram."""
