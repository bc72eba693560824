"""The bundled gold without its known threats, for benchmarks of all but the matcher, which has its own."""

import shutil

from tmgrade.core.bundled import GOLD_DIR


def plain_gold(folder):
    return shutil.copytree(GOLD_DIR, folder / "gold", ignore=shutil.ignore_patterns("threats.json"))
