"""Write two run folders to try `compare` and `gate` on: python eval/two_nights.py DIR

DIR/monday holds a careful analyst's answer for each bundled system; a model wrote them in that voice.
DIR/tuesday is what a cheaper pipeline might send: it keeps the first two threats of each, and pads them
with a loop of templates over the diagram's names. The costs are made up.
"""

import json
import sys
from pathlib import Path

import tmgrade
from boilerplate import SHORT, loop
from tmgrade.runs.files import usage_file

DOCUMENTS = Path(__file__).parent / "labelled/documents"


def careful(gold):
    return json.loads((DOCUMENTS / gold.system_id / "analyst.json").read_text(encoding="utf-8"))["threats"]


def template_loop(gold):
    names = [each["name"] for each in gold.inventory["components"]]
    return [{"description": each.text, "element": each.element} for each in loop(SHORT, names)]


def padded(gold):
    return careful(gold)[:2] + template_loop(gold)


def write_night(folder, write, cost_usd):
    folder.mkdir(parents=True, exist_ok=True)
    for system_id, gold in tmgrade.load_gold_set().items():
        file = folder / f"{system_id}.json"
        file.write_text(json.dumps({"threats": write(gold)}), encoding="utf-8")
        usage_file(file).write_text(json.dumps({"cost_usd": cost_usd}), encoding="utf-8")


def write_nights(folder):
    write_night(folder / "monday", careful, cost_usd=0.12)
    write_night(folder / "tuesday", padded, cost_usd=0.03)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    write_nights(Path(sys.argv[1]))
