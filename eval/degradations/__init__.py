"""Known changes to a sound prediction: mistakes, cheats, blind spots and harmless edits.

A change takes a gold system and a format, and gives a document, its bytes, or None for no file.
Where it can, it keeps the document consistent with itself, so that a dangling id does not give it away.
"""

from degradations import cheats, mistakes, unnoticed
from degradations.registry import CHANGES

__all__ = ["CHANGES", "cheats", "mistakes", "unnoticed"]
