"""Calling models and tools, to write threat models or to judge them."""
