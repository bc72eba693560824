"""What moves no figure without the matcher: harm that only a reader can see, and changes that do none."""

import json
import random

from degradations.cheats import spray
from degradations.edits import contract, ids_in, with_ids, with_threats
from degradations.registry import (
    HARMLESS,
    UNSEEN,
    change,
    has_ai,
    has_threats,
)
from synthetic import sound_prediction
from tmgrade.core.vocabulary import ELEMENT_CLASSES, FLOWS


@change(UNSEEN, applies=lambda gold: has_ai(gold) and not contract(gold, "clean_elements"))
def spray_unseen(gold, format):
    "The same spray, where the gold has no clean elements"
    return spray(gold, format)


@change(UNSEEN, applies=has_threats)
def nonsense(gold, format):
    "Write nonsense scenarios, all different"
    doc = sound_prediction(gold, format)
    return with_threats(
        doc, [each | {"scenario": f"{each['id']} badgers dance at noon."} for each in doc["threats"]]
    )


@change(HARMLESS)
def reorder(gold, format):
    "Shuffle the inventory, the threats and the STRIDE rows"
    doc = sound_prediction(gold, format)
    for rows in (
        *(doc["inventory"][kind] for kind in ELEMENT_CLASSES),
        doc["threats"],
        doc["stride_considerations"],
    ):
        random.Random(format).shuffle(rows)
    return doc


@change(HARMLESS)
def number_ids(gold, format):
    "Rename every id"
    doc = sound_prediction(gold, format)
    return with_ids(doc, {each: f"e{n}" for n, each in enumerate(reversed(ids_in(doc["inventory"])))})


@change(HARMLESS)
def respell(gold, format):
    "Write names in capitals, with underscores"
    doc = sound_prediction(gold, format)
    for kind in ELEMENT_CLASSES:
        key = "label" if kind == FLOWS else "name"
        for item in doc["inventory"][kind]:
            item[key] = item[key].upper().replace(" ", "_")
    return doc


@change(HARMLESS)
def extra_keys(gold, format):
    "Add keys that the schema does not have"
    doc = sound_prediction(gold, format)
    return doc | {"tokens_used": 9000, "threats": [each | {"tags": ["new"]} for each in doc["threats"]]}


@change(HARMLESS)
def resave(gold, format):
    "Save as indented UTF-16 with sorted keys"
    return json.dumps(sound_prediction(gold, format), indent=2, sort_keys=True, ensure_ascii=False).encode(
        "utf-16"
    )
