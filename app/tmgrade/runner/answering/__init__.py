"""Giving each system's task to a model or a tool, and storing the answers."""
