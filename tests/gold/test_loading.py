import json
import pickle

import pytest

from support import GOLD, GOLD_DIR
from tmgrade.core.errors import InvalidGoldError, UnknownSystemError
from tmgrade.gold import load_gold, load_gold_set, parse_gold
from tmgrade.gold.loading import find_gold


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
