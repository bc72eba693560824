"""Draft gold from a diagram or a threat model that a team already has.

`files` finds a sketch and a threat model in a file, `known` links the threats to the inventory, and
`drafting` puts the two together. `omissions` tells what was lost on the way.
"""

from tmgrade.gold.importing.drafting import Draft, import_gold

__all__ = ["Draft", "import_gold"]
