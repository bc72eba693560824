"""What a whole grading costs, as a multiple of `json.loads` of the same bytes.

    python eval/bench_grading.py [RUN_FOLDER] [--gold DIR]

A model's complete document is 80 kB or more, and must cost at most 6 times as much. Part of the cost is
fixed, so smaller ones cost more: they are shown as they are, and held to the budget when grown to that size.

The largest is then grown to 10 and 100 times its elements, threats, rows and report, once as it is and once
with every reference misspelled. Each must cost at most 20 times as much. Every time is the least of several,
taken in turns. Exits 1 over a budget.
"""

import argparse
import json
import re
import sys
import time
from pathlib import Path

import tmgrade
from tmgrade.core.vocabulary import ELEMENT_CLASSES

EXAMPLES = Path(__file__).parent / "examples/run"
REAL_BUDGET, GROWN_BUDGET = 6, 20
REAL_SIZE = 80_000
NOT_A_CHOICE = '(?<!"kind": ")(?<!"type": ")(?<!"persona": ")'
PHASES = ("traditional", "stride", "phantom", "abuse", "operational", "composition", "replica")
GROWING = [
    *("/inventory", "/llm_subset", "/out_of_scope", "/threats", "/review_order"),
    *("/adversary/positions", "/existing_controls", "/control_absences"),
    *(f"/{phase}_{part}" for phase in PHASES for part in ("coverage", "considerations")),
]


def least_times(data, gold, rounds):
    """The least processor time of a grading and of a parse."""
    least = [float("inf")] * 2
    for _ in range(rounds):
        for n, job in enumerate(
            (lambda: tmgrade.grade(data, gold, matcher="none"), lambda: json.loads(data))
        ):
            job()  # warms the caches that the other job has just used
            start = time.process_time()
            job()
            least[n] = min(least[n], time.process_time() - start)
    return least


def defining_lists(doc):
    """The lists whose ids the rest of the document refers to."""
    return [
        *(doc["inventory"][kind] for kind in ELEMENT_CLASSES),
        doc["adversary"]["positions"],
        doc["existing_controls"],
        doc["control_absences"],
        doc["composition_coverage"]["expected_paths"],
    ]


def grown(doc, times):
    """The system side by side with copies of itself, each under ids of its own."""
    text, count = json.dumps(doc), len(doc["threats"])
    ids = sorted((item["id"] for items in defining_lists(doc) for item in items), key=len, reverse=True)
    names = "|".join(map(re.escape, ids))
    whole = json.loads(text)
    reports = [doc["report"]["markdown"]]
    for n in range(1, times):
        # An id is a whole value, or a whole word of the report; never a key or a choice.
        renamed = re.sub(rf'(?<![\w-]){NOT_A_CHOICE}({names})(?![\w-]|":)', rf"\1-{n}", text)
        copy = json.loads(re.sub(r"\bT(\d+)\b", lambda found, n=n: f"T{int(found[1]) + n * 1000}", renamed))
        for threat in copy["threats"]:
            threat["scenario"] += f" (Site {n}.)"
            threat["importance"]["review_position"] += n * count
        for entry in copy.get("review_order", []):
            entry["position"] += n * count
        for path in GROWING:
            extend(whole, copy, path.split("/")[1:])
        reports.append(copy["report"]["markdown"])
    whole["report"]["markdown"] = "\n\n".join(reports)
    for field in ("rows_expected", "rows_written_total"):
        whole["stride_coverage"][field] *= times
    return whole


def extend(whole, copy, steps):
    for step in steps:
        whole, copy = whole.get(step, []), copy.get(step, [])
    pairs = [(whole[key], copy[key]) for key in whole] if isinstance(whole, dict) else [(whole, copy)]
    for target, more in pairs:
        if isinstance(target, list):
            target += more


def misspelled(doc):
    """With a letter added to every id where it is defined, so that every reference is a near miss."""
    doc = json.loads(json.dumps(doc))
    for items in defining_lists(doc):
        for item in items:
            item["id"] += "x"
    return doc


def at_real_size(data):
    times = -(-REAL_SIZE // len(data))
    return json.dumps(grown(json.loads(data), times), ensure_ascii=False).encode() if times > 1 else data


def overall(name, documents):
    grading, parsing = map(sum, zip(*(least_times(*each, rounds=60) for each in documents), strict=True))
    count, size = len(documents), sum(len(data) for data, _ in documents)
    print(
        f"{count} documents {name}: {size / count / 1e3:.0f} kB and {grading / count * 1e3:.1f} ms each, "
        f"{grading / parsing:.1f} x json.loads"
    )
    return grading / parsing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path, nargs="?", default=EXAMPLES)
    parser.add_argument("--gold", type=Path)
    args = parser.parse_args()
    gold = tmgrade.load_gold_set(args.gold)
    files = sorted(args.run.glob("*/*.json"), key=lambda file: file.stat().st_size)

    documents = [(file.read_bytes(), gold[file.parent.name]) for file in files]
    ratio = overall("as they are", documents)
    if len(documents[0][0]) < REAL_SIZE:
        ratio = overall("at real size", [(at_real_size(data), system) for data, system in documents])
    within = ratio <= REAL_BUDGET

    largest, system = json.loads(files[-1].read_bytes()), gold[files[-1].parent.name]
    for factor, rounds in ((10, 8), (100, 3)):
        doc = grown(largest, factor)
        for name, variant in (("as it is", doc), ("every reference wrong", misspelled(doc))):
            data = json.dumps(variant, ensure_ascii=False).encode()
            report = tmgrade.grade(data, system, matcher="none")
            assert report.status == "graded", report.findings[0].message
            grading, parsing = least_times(data, system, rounds)
            found = len(report.findings) + report.findings_omitted
            print(
                f"{factor} x, {name}: {len(data) / 1e6:.1f} MB, {found:,} findings, "
                f"{grading * 1e3:.0f} ms, {grading / parsing:.1f} x json.loads"
            )
            within &= grading / parsing <= GROWN_BUDGET
    return not within


if __name__ == "__main__":
    sys.exit(main())
