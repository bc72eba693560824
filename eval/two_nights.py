"""Write two run folders to try `compare` and `gate` on: python eval/two_nights.py DIR

DIR/monday is sound. DIR/tuesday reverses a flow in every other system, and misses a planted weakness
in one. Both are made from the bundled gold, so they say nothing about any model.
"""

import json
import sys
from pathlib import Path

import tmgrade
from degradations.mistakes import miss_weakness, reverse_flow
from synthetic import sound_prediction
from tmgrade.vocabulary import FORMATS


def write_nights(folder):
    for n, (system_id, gold) in enumerate(sorted(tmgrade.load_gold_set().items())):
        slip = miss_weakness if n == 1 else sound_prediction if n % 2 else reverse_flow
        for night, write in (("monday", sound_prediction), ("tuesday", slip)):
            (folder / night / system_id).mkdir(parents=True, exist_ok=True)
            for format in FORMATS:
                (folder / night / system_id / f"{format}.json").write_text(json.dumps(write(gold, format)))


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    write_nights(Path(sys.argv[1]))
