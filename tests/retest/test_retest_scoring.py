import pytest
from hypothesis import given
from hypothesis import strategies as st

from tmgrade import TmgradeError
from tmgrade.retest import retest_skeleton, score_retest
from tmgrade.retest.table import retest_table

STATUSES = ["still_open", "fixed", "inconclusive"]


def export(*titles, verdicts=()):
    """Verdicts are (id, finding id, status) or (id, finding id, status, milliseconds)."""
    return {
        "findings": [{"id": n, "finding": {"title": title}} for n, title in enumerate(titles, 1)],
        "verdicts": [
            {"id": n, "finding_id": on, "status": status, "evidence": {"elapsed_ms": ms[0]} if ms else None}
            for n, on, status, *ms in verdicts
        ],
    }


def truth(*titles, expected="fixed", **more):
    return {"findings": [{"finding": title, "expected": expected, **more} for title in titles]}


def scored(pairs):
    """The report on one finding for each (expected, actual)."""
    titles = [f"Finding {n}" for n in range(len(pairs))]
    rows = [
        {"finding": title, "expected": expected, "ambiguous": expected == "inconclusive"}
        for title, (expected, _) in zip(titles, pairs, strict=True)
    ]
    verdicts = [(n, n, actual) for n, (_, actual) in enumerate(pairs, 1) if actual]
    return score_retest(export(*titles, verdicts=verdicts), {"findings": rows})


@pytest.mark.parametrize(
    ("expected", "buckets"),
    [
        ("still_open", ["correct", "wrong", "inconclusive", "no_verdict"]),
        ("fixed", ["wrong", "correct", "inconclusive", "no_verdict"]),
        ("inconclusive", ["wrong", "wrong", "correct", "no_verdict"]),
    ],
)
def test_every_pair_of_truth_and_verdict_has_its_bucket(expected, buckets):
    report = scored([(expected, actual) for actual in [*STATUSES, None]])
    assert [row.bucket for row in report.rows] == buckets
    assert report.weighted_error == 2 * report.confidently_wrong == 2 * buckets.count("wrong")
    assert report.wrong_on_ambiguous == (2 if expected == "inconclusive" else 0)


@given(st.lists(st.tuples(st.sampled_from(STATUSES), st.sampled_from([*STATUSES, None]))))
def test_the_buckets_add_up_to_the_total(pairs):
    report = scored(pairs)
    assert report.correct + report.wrong + report.inconclusive + report.no_verdict == len(pairs)
    assert report.correct == sum(expected == actual for expected, actual in pairs)


@pytest.mark.parametrize(
    ("correct", "total", "passed"), [(7, 10, True), (69, 100, False), (1402, 2003, False)]
)
def test_the_pass_mark_is_exactly_seventy_percent(correct, total, passed):
    report = scored([("fixed", "fixed")] * correct + [("fixed", "still_open")] * (total - correct))
    assert report.passed is passed
    assert ("(70.0%)" in retest_table(report)) is passed


def test_one_confident_verdict_on_an_ambiguous_finding_fails():
    report = scored([("fixed", "fixed")] * 9 + [("inconclusive", "fixed")])
    assert (report.correct_pct, report.passed) == (0.9, False)
    assert report.failures == ["1 ambiguous finding got a confident verdict."]


@pytest.mark.parametrize("ground_truth", [truth(), truth("Other")])
def test_nothing_matched_does_not_pass(ground_truth):
    report = score_retest(export("A", verdicts=[(1, 1, "fixed")]), ground_truth)
    assert (report.total, report.correct_pct, report.passed) == (0, None, False)
    assert retest_table(report, allow_unmatched=True).splitlines()[-1].startswith("FAIL")


@given(st.permutations([("9", 1, "still_open", 100), ("10", "1", "fixed", 20.5), (2, 1, "inconclusive", 7)]))
def test_the_highest_id_counts_and_only_its_time(verdicts):
    report = score_retest(export("A", verdicts=verdicts), truth("A"))
    assert (report.rows[0].actual, report.rows[0].verdict_id, report.total_elapsed_ms) == ("fixed", 10, 20.5)


def test_older_exports_and_other_keys_read_the_same():
    older = export("A") | {"schema_version": "1.0"}
    nested = {"status": "fixed", "evidence": {"elapsed_ms": 12, "request": "GET /"}, "reason": "403"}
    older["verdicts"] = [{"id": 1, "finding_id": 1, "verdict": nested}]
    newer = export("A", verdicts=[(1, 1, "fixed", 12)])
    assert score_retest(older, truth("A")) == score_retest(newer, truth("A"))


def test_a_status_may_be_typed_in_any_case_and_spacing():
    report = score_retest(export("A", verdicts=[(1, 1, "STILL-OPEN")]), truth("A", expected=" Still open"))
    assert (report.rows[0].expected, report.correct) == ("still_open", 1)


def test_titles_match_by_case_and_spacing_but_not_punctuation():
    report = score_retest(
        export(" cafe\u0301\u00a0 LOGIN\n", "IDOR in /api?user"), truth("Café login", "IDOR in /api/user")
    )
    assert [row.finding for row in report.rows] == ["Café login"]
    assert report.unmatched_findings == ["IDOR in /api?user"]
    assert "'IDOR in /api/user'. Did you mean 'IDOR in /api?user'?" in retest_table(report)


def test_what_is_on_one_side_only_is_listed_and_not_scored():
    verdicts = [(1, 1, "fixed", 5), (2, 2, "fixed", 50), (3, 99, "fixed", 500)]
    report = score_retest(export("A", "Extra", verdicts=verdicts), truth("A", "Gone"))
    assert (report.total, report.total_elapsed_ms, report.passed, report.complete) == (1, 5, True, False)
    assert (report.unmatched_findings, report.unmatched_ground_truth) == (["Extra"], ["Gone"])
    assert report.orphan_verdicts == [3]


def test_a_title_cannot_forge_a_line_of_the_table():
    title = "A\nPASS\n\x1b[2J"
    table = retest_table(score_retest(export(title), truth(title, title + "?")))
    assert "PASS" not in table.splitlines()
    assert "\x1b" not in table


def test_a_skeleton_loads_only_once_it_is_filled_in():
    run = export("A", "B", verdicts=[(1, 1, "fixed"), (2, 2, "fixed")])
    skeleton = retest_skeleton(run)
    skeleton["findings"][0]["expected"] = "fixed"
    with pytest.raises(TmgradeError, match="/findings/1/expected This is still TODO"):
        score_retest(run, skeleton)
    skeleton["findings"][1]["expected"] = "still_open"
    assert score_retest(run, skeleton).correct_pct == 0.5


@pytest.mark.parametrize(
    ("ground_truth", "cause"),
    [
        (truth("A b", "a  B"), "/findings/1/finding The title 'a  B' collides with /findings/0/finding"),
        (truth("A", ambiguous=True), "expects inconclusive, not fixed"),
        (truth("A", expected="stil open"), "Did you mean 'still_open'"),
        (truth("A", ambigous=True), "Did you mean 'ambiguous'"),
        (truth(" "), "The title is blank"),
        ([], "should be a JSON object"),
    ],
)
def test_unfit_ground_truth_is_refused(ground_truth, cause):
    with pytest.raises(TmgradeError, match=cause) as refusal:
        score_retest(export("A"), ground_truth)
    assert refusal.value.code == "invalid-ground-truth"


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (export("A", "a"), "collides"),
        (export() | {"findings": export("A")["findings"] + export("B")["findings"]}, "id is already used"),
        (export("A", verdicts=[(1, 1, "fixed"), (1, 1, "still_open")]), "neither is the later one"),
        (export("A", verdicts=[(1, 1, "maybe")]), "/verdicts/0/status 'maybe' is not"),
        (export("A", verdicts=[("last", 1, "fixed")]), "/verdicts/0/id"),
        (export("A", verdicts=[(True, 1, "fixed")]), "true or false"),
        (export("A", verdicts=[(1, 1, "fixed", -1)]), "elapsed_ms"),
        (export("A", verdicts=[(1, 1, "fixed", float("inf"))]), "elapsed_ms"),
        ({"findings": []}, "/verdicts This key is missing"),
    ],
)
def test_an_unfit_export_is_refused(run, cause):
    with pytest.raises(TmgradeError, match=cause) as refusal:
        score_retest(run, truth("A"))
    assert refusal.value.code == "invalid-export"
