"""Gold systems: the inventories and label contracts that predictions are scored against."""

from tmgrade.gold.loading import load_gold, load_gold_set, parse_gold
from tmgrade.gold.model import Element, Gold

__all__ = ["Element", "Gold", "load_gold", "load_gold_set", "parse_gold"]
