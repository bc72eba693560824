"""Compare the verdicts of our prediction schema and another one, over mutated documents.

    python eval/compare_schemas.py OTHER_SCHEMA [DOCUMENT ...]

The documents default to the example predictions. Each place in each is dropped, set to odd values and set to
every choice that either schema names for that key; absent keys are added; and then changes are combined at
random. Exits 1 if any verdict differs.
"""

import argparse
import json
import random
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import jsonschema_rs

from mutation import ODD_VALUES, edited, pointers, value_at
from tmgrade.core import bundled

EXAMPLES = Path(__file__).parent / "examples/run"
NEAR_LIMITS = (
    -1,
    1,
    2,
    "x" * 19,
    "x" * 20,
    ["x"],
    ["x", "y"],
    [""],
    "T1",
    "claim-x",
    "gap-ctl-x",
    "gap-ctl-X",
)


def vocabulary(schemas):
    """For each key, the values that a schema names for it, and the keys that stand beside it."""
    choices, neighbours = defaultdict(list), defaultdict(set)

    def visit(part, root, key):
        if isinstance(part, list):
            for each in part:
                visit(each, root, key)
        elif isinstance(part, dict):
            if "$ref" in part:
                visit(value_at(root, part["$ref"][1:]), root, key)
            named = [*part.get("enum", []), *([part["const"]] if "const" in part else [])]
            choices[key] += [each for each in named if each not in choices[key]]
            neighbours[key].update(part.get("properties", {}))
            for name, inner in part.get("properties", {}).items():
                visit(inner, root, name)
            for keyword in ("items", "allOf", "oneOf", "anyOf", "if", "then", "else"):
                visit(part.get(keyword), root, key)

    for schema in schemas:
        visit(schema, schema, "")
    return choices, neighbours


def key_of(pointer):
    return next((step for step in reversed(pointer.split("/")) if not step.isdigit()), "")


def single_changes(doc, choices, neighbours):
    places = list(pointers(doc))
    for pointer in ["", *places]:
        if isinstance(holder := value_at(doc, pointer), dict):
            places += [f"{pointer}/{key}" for key in sorted(neighbours[key_of(pointer)] - holder.keys())]
    return [(at, value) for at in places for value in (*ODD_VALUES, *NEAR_LIMITS, *choices[key_of(at)])]


def mutants(doc, schemas, combined, rng, pick=list):
    """Each mutated document, with the changes that made it. `pick` chooses among the sets of changes."""
    choices, neighbours = vocabulary(schemas)
    singles = single_changes(doc, choices, neighbours)
    # Conditions tie statuses, profiles and flags together, so most combinations are drawn from those.
    tied = [(at, value) for at, value in singles if value in choices[key_of(at)] and at.count("/") <= 3]
    changes = [dict([each]) for each in singles]
    changes += [
        dict([*rng.sample(tied, rng.randint(1, 4)), rng.choice(singles)]) for _ in range(combined // 4)
    ]
    changes += [dict(rng.sample(tied, rng.randint(2, 6))) for _ in range(combined - combined // 4)]
    for change in pick(changes):
        with suppress(LookupError, TypeError, ValueError):  # an earlier change took this one's place away
            yield change, edited(doc, change)


def shortened(value):
    """With two items in each list and short texts: the schemas see the same, and copying is quick."""
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shortened(item) for item in value[:2]]
    return value[:70] if isinstance(value, str) else value


def compare(other, documents, combined=5_000, pick=list):
    """The count of mutants, of those that ours accepts, and the changes on which the schemas differ."""
    schemas = [bundled.schema("prediction"), other]
    ours, theirs = (jsonschema_rs.validator_for(each, offline=True).is_valid for each in schemas)
    rng = random.Random(0)
    tried, accepted, differences = 0, 0, []
    for doc in documents:
        for change, mutant in mutants(shortened(doc), schemas, combined, rng, pick):
            verdict = ours(mutant)
            tried += 1
            accepted += verdict
            if verdict != theirs(mutant):
                differences.append(change)
    return tried, accepted, differences


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("schema", type=Path)
    parser.add_argument("documents", type=Path, nargs="*")
    args = parser.parse_args()
    files = args.documents or sorted(EXAMPLES.glob("*/*.json"))
    documents = [json.loads(file.read_bytes()) for file in files]
    tried, accepted, differences = compare(json.loads(args.schema.read_bytes()), documents)
    for change in differences[:20]:
        print("differs:", change)
    print(f"{tried:,} mutants, {accepted:,} accepted by our schema, {len(differences):,} verdicts differ")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main())
