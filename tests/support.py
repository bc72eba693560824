"""The tests' own gold, and sound predictions for it."""

import json
from pathlib import Path

import tmgrade
from synthetic import sound_prediction

ROOT = Path(__file__).parents[1]
GOLD_DIR = ROOT / "tests/data/gold"
GOLD = tmgrade.load_gold_set(GOLD_DIR)
# The smallest part of a review that can be stored.
OVERALL = {"overall": {"clear_scenarios": 4, "enhances_experience": 3, "would_threat_model_again": "yes"}}


def prediction(system="helpdesk", format="mermaid", **options):
    """A fresh, valid document that scores 1 on everything."""
    return sound_prediction(GOLD[system], format, **options)


def write_run(folder, systems=GOLD, formats=("image", "mermaid", "svg")):
    """A run folder of sound predictions."""
    for system in systems:
        (folder / system).mkdir(parents=True, exist_ok=True)
        for format in formats:
            (folder / system / f"{format}.json").write_text(json.dumps(prediction(system, format)))
    return folder
