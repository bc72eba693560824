"""The prediction schema, the library that applies it, and the one that locates its faults."""

import random
from types import SimpleNamespace

import jsonschema_rs
import pytest
from jsonschema import Draft202012Validator
from referencing import Registry

import tmgrade
from compare_schemas import compare, mutants, shortened
from mutation import DROP, edited
from rule_cases import FULL
from tmgrade.core import bundled
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack import schema as pack_schema
from tmgrade.formats.dialects.pack.schema import violations

SCHEMA = bundled.schema("prediction")
SHORT = shortened(FULL)


def some_of(changes):
    return changes[::7]


def near_the_change(changes):
    return [change for change in changes if all(at.startswith("/threats/0/s") for at in change)]


def test_the_schema_is_one():
    Draft202012Validator.check_schema(SCHEMA)


def test_both_libraries_agree_on_mutated_documents():
    fast = jsonschema_rs.validator_for(SCHEMA, offline=True)
    oracle = Draft202012Validator(SCHEMA, registry=Registry())
    verdicts = []
    for n, (change, doc) in enumerate(mutants(SHORT, [SCHEMA], 2_000, random.Random(0), some_of)):
        verdicts.append(fast.is_valid(doc))
        assert verdicts[-1] == (not violations(Document(doc))), change
        if n % 20 == 0:  # the oracle is a hundred times slower
            assert verdicts[-1] == oracle.is_valid(doc), change
    assert 0.1 < sum(verdicts) / len(verdicts) < 0.9


def test_the_comparison_of_schemas_finds_a_small_difference():
    lax = edited(SCHEMA, {"/$defs/threat/properties/scenario/minLength": DROP})
    _, _, differences = compare(lax, [SHORT], combined=0, pick=near_the_change)
    assert {pointer for change in differences for pointer in change} == {"/threats/0/scenario"}


@pytest.mark.parametrize(
    ("place", "keyword", "pointer"),
    [
        ("/$defs/threat/properties/scenario", {"maxLength": 3}, "/threats/0/scenario"),
        ("/$defs/threat", {"anyOf": [{"required": ["absent"]}, {"maxProperties": 1}]}, "/threats/0"),
        ("/properties/chain_meta", {"maxProperties": 0}, "/chain_meta"),
        ("", {"not": {"type": "object"}}, ""),
    ],
)
def test_a_keyword_that_has_no_message_of_its_own_still_makes_a_document_invalid(
    monkeypatch, place, keyword, pointer
):
    stricter = edited(SCHEMA, {f"{place}/{name}": value for name, value in keyword.items()})
    monkeypatch.setattr(pack_schema, "bundled", SimpleNamespace(schema=lambda name: stricter))
    report = tmgrade.grade(FULL)
    assert not report.valid
    assert ("schema-bad-value", pointer) in {(each.rule, each.pointer) for each in report.findings}
