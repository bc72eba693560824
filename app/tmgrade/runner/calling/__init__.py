"""Calling a model or a tool, within bounds of concurrency, time and money."""
