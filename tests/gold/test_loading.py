import json
import pickle

import pytest

from support import GOLD, GOLD_DIR
from tmgrade.core.errors import InvalidGoldError, UnknownSystemError
from tmgrade.gold import load_gold, load_gold_set, parse_gold
from tmgrade.gold.loading import find_gold, gold_of_task

DESIGN = "# Café\n\nA till takes orders.\nIt prints a receipt.\n"


def test_a_folder_and_its_inventory_file_load_the_same_system_and_contract():
    folder, file = load_gold(GOLD_DIR / "helpdesk"), load_gold(GOLD_DIR / "helpdesk/inventory.json")
    assert folder.sha256 == file.sha256
    assert file.contract["clean_elements"] == ["macros"]


def test_one_system_is_a_set_whatever_its_folder_is_called(gold_dir):
    assert list(load_gold_set((gold_dir / "ledger").rename(gold_dir / "draft"))) == ["ledger"]


def test_in_a_set_a_folder_must_bear_its_systems_id(gold_dir):
    (gold_dir / "ledger").rename(gold_dir / "draft")
    with pytest.raises(InvalidGoldError, match="'ledger' is not the name of its folder"):
        load_gold_set(gold_dir)


def test_a_misnamed_inventory_is_refused_and_not_skipped(gold_dir):
    (gold_dir / "ledger/inventory.json").rename(gold_dir / "ledger/inventroy.json")
    with pytest.raises(InvalidGoldError, match=r"ledger/inventory\.json: No such file"):
        load_gold_set(gold_dir)


def test_an_empty_folder_is_not_an_empty_set(tmp_path):
    with pytest.raises(InvalidGoldError, match="no gold here"):
        load_gold_set(tmp_path)


@pytest.mark.parametrize("name", ["inventory.json", "contract.json"])
def test_broken_json_is_refused_by_file_and_line(gold_dir, name):
    (gold_dir / "helpdesk" / name).write_text('{\n"a": 1,\n}')
    with pytest.raises(InvalidGoldError, match=f"{name}: .*line 3"):
        load_gold(gold_dir / "helpdesk")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_hash_ignores_how_the_file_was_saved(gold_dir, inventory, encoding):
    text = json.dumps(inventory, indent=4, sort_keys=True)
    (gold_dir / "helpdesk/inventory.json").write_text(text, encoding=encoding, newline="\r\n")
    assert load_gold(gold_dir / "helpdesk").sha256 == GOLD["helpdesk"].sha256


def test_the_hash_covers_the_contract(inventory):
    assert parse_gold(inventory).sha256 != GOLD["helpdesk"].sha256


def test_gold_survives_a_trip_to_another_process():
    assert pickle.loads(pickle.dumps(GOLD["helpdesk"])).sha256 == GOLD["helpdesk"].sha256


def test_an_unknown_system_suggests_a_near_one():
    with pytest.raises(UnknownSystemError, match="Did you mean helpdesk"):
        find_gold(GOLD, "Helpdsk")


def described(folder, text=DESIGN, **saved):
    folder.mkdir(parents=True)
    (folder / "description.md").write_text(text, **{"encoding": "utf-8", **saved})
    return folder


def test_a_description_is_a_system_alone_and_in_a_set(gold_dir):
    folder = described(gold_dir / "cafe")
    gold = load_gold(folder)
    assert (gold.system_id, gold.task, gold.has_inventory) == ("cafe", DESIGN.strip(), False)
    assert list(load_gold_set(folder)) == ["cafe"]
    assert set(load_gold_set(gold_dir)) == {*GOLD, "cafe"}


def test_a_description_does_not_hide_a_misnamed_inventory(tmp_path):
    folder = described(tmp_path / "cafe")
    (folder / "inventroy.json").write_text("{}")
    for path in (folder, tmp_path):
        with pytest.raises(InvalidGoldError, match=r"cafe/inventory\.json: No such file"):
            load_gold_set(path)


def test_a_folder_whose_name_is_no_id_is_named_as_the_cause(tmp_path):
    with pytest.raises(InvalidGoldError, match="My cafe: the folder's name is its system_id"):
        load_gold(described(tmp_path / "My cafe"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_descriptions_hash_follows_its_words_and_not_how_it_was_saved(tmp_path, encoding, newline):
    saved = load_gold(described(tmp_path / "saved", encoding=encoding, newline=newline))
    changed = load_gold(described(tmp_path / "changed", DESIGN.replace("till", "kiosk")))
    assert saved.description_sha256 == gold_of_task(DESIGN.encode()).description_sha256
    assert saved.description_sha256 != changed.description_sha256


def test_several_folders_and_the_bundled_gold_combine(tmp_path):
    combined = load_gold_set([GOLD_DIR, "bundled", described(tmp_path / "cafe"), GOLD_DIR])
    assert set(combined) == {*GOLD, *load_gold_set(), "cafe"}


def test_two_different_systems_with_one_id_are_refused(tmp_path):
    with pytest.raises(InvalidGoldError, match="are both ledger"):
        load_gold_set([GOLD_DIR, described(tmp_path / "ledger")])
