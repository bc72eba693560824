"""The bundled catalog, and one read from the published files."""

import json
import pickle

import pytest

import tmgrade
from mutation import edited
from rule_cases import FULL
from support import GOLD

PERSONAS = {
    "version": "9",
    "personas": [{"id": "application-developer", "name": "Prose."}],
    "sector_specializations": [{"id": "harbour-master"}],
}
THREATS = {
    "threats": [
        {
            "id": "directpromptinjection",
            "ai_exchange": "https://example.org/go/directpromptinjection/",
            "accountability": {
                "AI-PaaS": {"accountable_persona": "harbour-master", "accountable_party": "customer"}
            },
        },
        {"id": "dsgai02", "ai_exchange": None},
    ]
}


def published(folder, personas=PERSONAS, threats=THREATS, encoding="utf-8"):
    (folder / "personas.json").write_text(json.dumps(personas), encoding=encoding)
    (folder / "threats.json").write_text(json.dumps(threats), encoding=encoding)
    return tmgrade.load_catalog(folder)


def test_the_bundled_catalog_agrees_with_itself():
    catalog = tmgrade.load_catalog()
    assert catalog.slugs <= catalog.accountability.keys()
    assert not any(slug.startswith("dsgai") for slug in catalog.slugs)
    assert {
        persona for slug in catalog.slugs for persona in catalog.accountability[slug].values()
    } <= catalog.personas


def test_only_a_threat_with_a_link_is_a_slug_and_specializations_are_personas(tmp_path):
    catalog = published(tmp_path)
    assert catalog.slugs == {"directpromptinjection"}
    assert catalog.personas == {"application-developer", "harbour-master"}


def test_the_rules_read_the_catalog_that_they_are_given(tmp_path):
    catalog = published(tmp_path)
    report = tmgrade.grade(FULL, GOLD["helpdesk"], catalog=catalog)
    assert [each.rule for each in report.findings] == ["copied-persona"]
    assert report.provenance.catalog_sha256 == catalog.sha256 != tmgrade.load_catalog().sha256
    right = edited(FULL, {"/threats/0/srf/persona": "harbour-master"})
    assert tmgrade.grade(right, GOLD["helpdesk"], catalog=catalog).valid


def test_the_hash_follows_the_facts_and_not_prose_encoding_or_process(tmp_path):
    first = published(tmp_path)
    reworded = edited(PERSONAS, {"/personas/0/name": "Other prose."})
    assert published(tmp_path, reworded, encoding="utf-16").sha256 == first.sha256
    assert pickle.loads(pickle.dumps(first)).sha256 == first.sha256


def test_a_bad_catalog_is_refused_with_the_file_and_the_place(tmp_path):
    with pytest.raises(tmgrade.TmgradeError, match=r"personas\.json") as refusal:
        tmgrade.load_catalog(tmp_path)
    assert refusal.value.code == "invalid-catalog"
    with pytest.raises(tmgrade.TmgradeError, match=r"threats\.json:/threats/1/id"):
        published(tmp_path, threats=edited(THREATS, {"/threats/1/id": 7}))
