"""The prediction schema, the library that applies it, and the walk that locates its faults."""

import random

import jsonschema_rs
from jsonschema import Draft202012Validator
from referencing import Registry

from compare_schemas import compare, mutants, shortened
from mutation import DROP, edited
from rule_cases import FULL
from tmgrade import bundled
from tmgrade.dialects.pack.schema import schema_faults
from tmgrade.document import Document

SCHEMA = bundled.schema("prediction")
SHORT = shortened(FULL)


def some_of(changes):
    return changes[::7]


def near_the_change(changes):
    return [change for change in changes if all(at.startswith("/threats/0/s") for at in change)]


def test_the_schema_is_one():
    Draft202012Validator.check_schema(SCHEMA)


def test_both_libraries_and_the_walk_agree_on_mutated_documents():
    fast = jsonschema_rs.validator_for(SCHEMA, offline=True)
    oracle = Draft202012Validator(SCHEMA, registry=Registry())
    verdicts = []
    for n, (change, doc) in enumerate(mutants(SHORT, [SCHEMA], 2_000, random.Random(0), some_of)):
        verdicts.append(fast.is_valid(doc))
        assert verdicts[-1] == (not schema_faults(Document(doc))), change
        if n % 20 == 0:  # the oracle is a hundred times slower
            assert verdicts[-1] == oracle.is_valid(doc), change
    assert 0.1 < sum(verdicts) / len(verdicts) < 0.9


def test_the_comparison_of_schemas_finds_a_small_difference():
    lax = edited(SCHEMA, {"/$defs/threat/properties/scenario/minLength": DROP})
    _, _, differences = compare(lax, [SHORT], combined=0, pick=near_the_change)
    assert {pointer for change in differences for pointer in change} == {"/threats/0/scenario"}
