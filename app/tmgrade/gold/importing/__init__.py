"""A draft gold inventory from a Mermaid flowchart, a Threat Dragon model or a TM-BOM file.

Each format has a reader that fills a `Sketch`; `build_draft` turns any sketch into an inventory.
"""

from tmgrade.diagrams.readers.draft import Draft
from tmgrade.gold.importing.files import import_gold

__all__ = ["Draft", "import_gold"]
