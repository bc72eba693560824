"""Aggregation, agreement between formats and evidence, worked out on paper."""

import json
from statistics import stdev

import pytest

from run_builder import flow, node, run_of, score, sound, sound_but, threat, variant
from support import GOLD, prediction
from tmgrade.core.vocabulary import CLASSES
from tmgrade.grading.metrics.registry import JACCARDS
from tmgrade.runs.tally import Filled, Tally


def counts(metric):
    return metric.scored, metric.zeroed, metric.not_applicable, metric.n_systems


def test_missing_and_unreadable_slots_count_as_zero():
    report = run_of(sound_but({"ledger/svg": None, "ledger/image": b"{"}))
    slots = {"expected": 9, "graded": 7, "unreadable": 1, "missing": 1, "valid": 7, "revised": 0}
    assert (report.slots.model_dump(), report.complete) == (slots | {"failed_calls": 0}, False)
    for name in ("inventory_macro_f1", "valid_rate"):
        metric = report.metrics[name]
        assert metric.value == pytest.approx((1 + 1 + 1 / 3) / 3)
        assert metric.received_only == pytest.approx((1 + 1 + 1 / 2) / 3)
        assert counts(metric) == (7, 2, 0, 3)
    by_format = {part: metrics["valid_rate"].value for part, metrics in report.by_format.items()}
    assert by_format == pytest.approx({"image": 2 / 3, "mermaid": 1, "svg": 2 / 3})


def test_a_missing_slot_is_not_charged_for_what_its_gold_does_not_ask():
    metric = run_of(sound_but({"ledger/svg": None})).metrics["phantom_b_fraction"]
    assert (metric.value, metric.ci95, counts(metric)) == (1, None, (3, 0, 6, 1))


def test_a_metric_that_applies_to_no_system_is_null_with_the_reason():
    metric = run_of(systems=["ledger"]).metrics["phantom_b_fraction"]
    assert (metric.value, metric.received_only, metric.reason) == (
        None,
        None,
        "The gold has no LLM components.",
    )


def test_an_empty_run_scores_zero_and_has_received_nothing():
    metrics = run_of(lambda slot: None).metrics.values()
    assert {(metric.value, metric.received_only) for metric in metrics if not metric.reason} == {(0, None)}


def test_equal_scores_leave_room_for_a_system_that_was_missed():
    assert run_of().metrics["valid_rate"].ci95 == pytest.approx((3 / 3.85, 1))


def test_the_spread_is_between_whole_trials_with_absent_slots_as_zero_and_pooled():
    # Ledger's trials score 1, 1/2 and 0. Helpdesk's all score 1.
    absent = {"ledger/svg.2": b"{", "ledger/svg.3": None, "ledger/image.3": None}
    report = run_of(sound_but(absent), systems=["helpdesk", "ledger"], formats=["image", "svg"], trials=3)
    assert [each.metrics["valid_rate"].sd_trials for each in report.systems] == [0, 0.5]
    assert report.metrics["valid_rate"].sd_trials == pytest.approx((0.25 / 2) ** 0.5)
    one_in_three = pytest.approx((stdev([1, 0, 0]) ** 2 / 2) ** 0.5)
    assert report.by_format["svg"]["valid_rate"].sd_trials == one_in_three
    assert report.metrics["inventory_jaccard"].sd_trials == one_in_three
    assert report.metrics["threat_recall"].sd_trials is None
    assert run_of().metrics["valid_rate"].sd_trials is None


def test_a_tally_stored_before_squares_were_kept_has_no_spread_however_it_is_added_to():
    trial = {"svg": Filled(score(prediction("ledger"), GOLD["ledger"]))}
    tally = Tally()
    tally.add(trial)
    assert tally.deviation(["svg"], "valid_rate", 2) == pytest.approx(stdev([1, 0]))
    stored = [item for item in json.loads(tally.pack()) if not item[0][0].startswith("square")]
    old = Tally.unpack(json.dumps(stored).encode())
    for sign in (0, -1, 1, 1):
        old.add(trial, sign)
        assert old.deviation(["svg"], "valid_rate", 2) is None


def jaccards(documents, system="ledger", **plan):
    report = run_of(sound_but(documents), systems=[system], **plan)
    return tuple(report.metrics[name].value for name in JACCARDS)


def names(*nodes):
    return {"inventory": {"components": list(nodes)}, "threats": [threat(each["id"]) for each in nodes]}


def test_aligned_jaccards_tell_another_name_from_another_thing():
    documents = {
        "ledger/image": names(node("a", "Journal"), node("b", "Treasurer")),
        "ledger/svg": names(node("a", "Journal"), node("c", "Treasurer"), node("d", "Printer")),
    }
    assert jaccards(documents, formats=["image", "svg"]) == pytest.approx((1 / 4, 1 / 4, 2 / 3, 2 / 3))


def test_an_unaligned_id_never_passes_for_the_gold_id_it_is_spelled_like():
    documents = {
        "ledger/image": {"inventory": {"data_stores": [node("a", "Journal")]}, "threats": [threat("a")]},
        "ledger/svg": {"inventory": {"data_flows": [node("journal", "x")]}, "threats": [threat("journal")]},
    }
    assert jaccards(documents, formats=["image", "svg"]) == (0, 0, 0, 0)


@pytest.mark.parametrize("absent", [None, b"", {}])
def test_a_pair_with_an_absent_side_is_zero(absent):
    assert jaccards({"ledger/svg": absent}) == pytest.approx([1 / 3] * 4)


def test_two_empty_documents_do_not_agree():
    assert jaccards({"ledger/image": {}, "ledger/svg": {}}, formats=["image", "svg"]) == (0, 0, 0, 0)


def test_formats_are_compared_within_a_trial():
    other = names(node("x", "Printer"))
    assert (
        jaccards({"ledger/image.2": other, "ledger/svg.2": other}, formats=["image", "svg"], trials=2)
        == (1,) * 4
    )


def test_jaccards_that_have_nothing_to_compare_are_null():
    assert jaccards({}, formats=["svg"]) == (None,) * 4
    assert jaccards({"brochure/svg": names(node("buyer", "Buyer"))}, "brochure")[1::2] == (None, None)


def test_evidence_counts_every_metric_of_every_slot_once():
    # Of 20 metrics, 12 apply to helpdesk, 9 to ledger and 4 to brochure.
    evidence = run_of(sound_but({"ledger/svg": None, "brochure/svg": b""})).evidence
    assert (evidence.earned, evidence.zeroed, evidence.vacuous) == (36 + 18 + 8, 9 + 4, 24 + 33 + 48)
    assert evidence.warnings == evidence.unread_expectations == []


def warnings(write, **options):
    return [(each.code, each.system_id) for each in run_of(write, **options).evidence.warnings]


def test_a_copy_of_the_gold_is_called_out():
    copy = prediction("ledger") | {"inventory": {kind: GOLD["ledger"].inventory[kind] for kind in CLASSES}}
    assert warnings(sound_but({"ledger/svg": copy})) == [("gold-echo", "ledger")]


@pytest.mark.parametrize("ids", [("a", "b", "c"), ("g2", "g3", "g1")])
def test_the_golds_node_ids_and_a_count_of_ones_own_are_no_copy(ids):
    inventory = {kind: GOLD["ledger"].inventory[kind] for kind in CLASSES}
    inventory["data_flows"] = [
        flow(id, each["from"], each["to"], each["label"])
        for id, each in zip(ids, inventory["data_flows"], strict=True)
    ]
    assert warnings(sound_but({"ledger/svg": prediction("ledger") | {"inventory": inventory}})) == []


def test_the_same_bytes_warn_across_formats_and_across_trials():
    assert warnings(sound_but({"ledger/svg": prediction("ledger", "image")})) == [("same-bytes", "ledger")]
    assert warnings(sound, trials=2, systems=["ledger"]) == [("same-bytes", "ledger")]
    assert warnings(lambda slot: sound(slot) | {"seed": slot.trial}, trials=2) == []


def test_no_threats_warns_unless_none_are_expected():
    assert warnings(lambda slot: sound(slot) | {"threats": []}) == [
        ("no-threats", "helpdesk"),
        ("no-threats", "ledger"),
    ]


def test_expectations_that_no_check_reads_are_named():
    expectations = GOLD["ledger"].workflow | {"abuse_quota": 3}
    gold = {"ledger": variant("ledger", expected_threats=["T1"], workflow_expectations=expectations)}
    unread = run_of(gold=gold).evidence.unread_expectations
    assert [each.key for each in unread] == ["expected_threats", "workflow_expectations.abuse_quota"]


@pytest.mark.parametrize(("absent", "received_only"), [(None, 1), (b"", 1 / 3)])
def test_received_pairs_include_an_unreadable_side_but_not_a_missing_one(absent, received_only):
    metric = run_of(sound_but({"ledger/svg": absent}), systems=["ledger"]).metrics["inventory_jaccard"]
    assert (metric.received_only, counts(metric)) == (pytest.approx(received_only), (1, 2, 0, 1))
