"""Reading and writing threat models and diagrams, in every format that tmgrade knows."""
