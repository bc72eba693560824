"""The front page and the ranking: what they offer, and what they refuse to set side by side."""

import re
from itertools import combinations

import pytest

import club
from known_support import FINDS_ONE, KNOWN
from page_support import FINDS_NONE, PHONE, links, words
from support import GOLD
from tmgrade.reports.resources import RunSummary
from tmgrade.reports.run import SlotCounts
from tmgrade.server.web import charts
from tmgrade.server.web.trends import ranked


def summary(name, recall, cost=None, **others):
    figures = {"metrics": {"threat_recall": recall}, "usage": {"cost_usd": cost}}
    return RunSummary.model_construct(run=name, slots=SlotCounts.model_construct(), **figures, **others)


def test_equal_runs_share_a_place_and_the_cheapest_is_the_best_by_cost():
    runs = [summary("a", None, 3), summary("b", 0.5, 1), summary("c", 0.9, 2), summary("d", 0.9)]

    def places(metric):
        return [(place, each.run) for place, each in ranked(runs, metric)]

    assert places("threat_recall") == [(1, "c"), (1, "d"), (3, "b"), (None, "a")]
    assert places("cost_usd") == [(1, "b"), (2, "c"), (3, "a"), (None, "d")]


def test_the_cost_plot_joins_the_runs_that_nothing_cheaper_beats():
    runs = [summary("dear", 0.9, 0.3), summary("beaten", 0.5, 0.2), summary("free", 0.5, 0), summary("no", 1)]
    plot = charts.cost_plot(runs, "threat_recall", lambda run: "")
    assert [(each.run.run, each.x) for each in plot.frontier] == [("free", "0.00%"), ("dear", "75.00%")]
    assert len(plot.points) == 3


def test_a_trend_runs_oldest_first_and_breaks_where_a_metric_does_not_apply():
    trend = charts.trend([summary(str(value), value) for value in (1, 0.5, None, 0)], "threat_recall")
    assert [(each.x, each.y) for each in trend.points] == [
        ("12.50%", "100.00%"),
        ("62.50%", "50.00%"),
        ("87.50%", "0.00%"),
    ]
    assert [(a.value, b.value) for a, b in trend.joins] == [(0.5, 1)]


@pytest.mark.parametrize("term", ["task", "gold", "descriptions", "judge", "scoring"])
def test_a_trend_joins_only_runs_on_the_same_terms(term):
    runs = [summary(name, 0.5, **{term: name[0]}) for name in ("y2", "x2", "y1", "x1")]
    trend = charts.trend(runs, "threat_recall")
    assert [(a.run.run, b.run.run) for a, b in trend.joins] == [("x1", "x2"), ("y1", "y2")]
    assert trend.breaks == ["25.00%"]


def test_a_run_that_pinned_no_design_document_differs_from_none_that_did():
    assert charts.trend([summary("new", 1, descriptions="a"), summary("old", 1)], "threat_recall").joins


def test_a_change_of_gold_is_told_and_not_drawn_as_a_fall(knowing, declare, run):
    http, spec = knowing.http, {"metadata": {"batch": run}}
    for name, count in (("a", 1), ("b", 1), ("c", 2)):
        gold = GOLD["ledger"].inventory | {"system_id": run, "suite": "apart", "system_name": run}
        gold["known_threats"] = {"threats": KNOWN["threats"][:count]}
        http.put(f"/v1/gold/{run}", json=gold).raise_for_status()
        declare(f"{run}-{name}", {run: FINDS_ONE}, spec, cost_usd=0.01)
    http.delete(f"/v1/gold/{run}").raise_for_status()
    front = http.get("/", params={"metadata.batch": run, "metric": "threat_recall"})
    assert f"{run}-c differs from the run before it in its gold." in words(front)
    assert (front.text.count('class="join'), front.text.count('class="break"')) == (1, 1)
    alike, unlike = (words(http.get(f"/rank?run={run}-a&run={run}-{end}")) for end in "bc")
    assert (alike.count("differ in their"), unlike.count("differ in their gold")) == (0, 2)


def test_another_matcher_is_told_in_a_ranking(knowing, declare, run):
    for matcher in ("none", "built-in"):
        declare(f"{run}-{matcher}", {"ledger": FINDS_ONE}, {"matcher": matcher})
    page = knowing.http.get(f"/rank?metric=valid_rate&run={run}-none&run={run}-built-in")
    assert "differ in their version of the scoring, matcher or catalog" in words(page)


def test_a_run_that_was_just_declared_has_no_score_and_leads_no_trend(knowing, declare, run):
    spec = {"systems": ["ledger"], "metadata": {"batch": run}}
    declare(f"{run}-old", {"ledger": FINDS_NONE}, spec)
    declare(f"{run}-new", {"ledger": FINDS_ONE}, spec)
    declare(f"{run}-half", {"ledger": FINDS_NONE}, spec | {"trials": 2})
    declare(f"{run}-empty", {}, spec)
    front, rank = (knowing.http.get(path, params={"metadata.batch": run}) for path in ("/", "/rank"))
    assert re.search(rf"Threat recall 0\.500 in {run}-new .*? \d+ \w+ 20\d\d", words(front))
    assert f'<a href="/runs/{run}-old" tabindex="-1"><title>{run}-old, ' in front.text
    assert not re.search(r"\d\.\d{3}", words(knowing.http.get(f"/runs/{run}-empty")))
    assert re.search(rf"\N{{EN DASH}} {run}-empty .* 0 of 1 \N{{EN DASH}}", words(rank))


def test_a_ranking_is_never_by_length_unless_asked(http, knowing, declare, store, run):
    http.put(f"/v1/runs/{run}", json={"systems": ["helpdesk"], "formats": ["mermaid"]})
    store(http)
    assert "Inventory F1: 1 run" in words(http.get(f"/rank?run={run}"))
    declare(run, {"ledger": FINDS_ONE}, {"judge": "my-llm"})
    assert re.search("Threat recall: 1 run.* unjudged", words(knowing.http.get(f"/rank?run={run}")))


def test_a_shared_ranking_outlasts_one_of_its_runs(knowing, declare, run):
    for end in "ab":
        declare(f"{run}-{end}", {"ledger": FINDS_ONE})
    knowing.http.delete(f"/v1/runs/{run}-b").raise_for_status()
    text = words(knowing.http.get(f"/rank?run={run}-a&run={run}-b"))
    assert re.search(f"1 run, ranked .* no such run now: {run}-b", text)


def test_every_key_is_offered_and_long_names_stay_whole(knowing, declare, run):
    models = [f"provider/{'family-' * 8}{end}" for end in ("small", "large")]
    for n, model in enumerate(models):
        metadata = {f"key-{key}": n for key in range(9)} | {"model": model, "batch": run}
        declare(f"{run}-{n}", {"ledger": FINDS_ONE}, {"metadata": metadata})
    page = knowing.http.get("/", params={"metadata.batch": run, "group": "model"})
    keys = re.findall(r'<select name="metadata\.([^"]+)', page.text)
    assert (keys[0], "key-8" in keys, '<option value="key-8"' in page.text) == ("model", True, True)
    # In the filter, the legend and the table.
    assert [words(page).count(model) for model in models] == [3, 3]


def test_thirty_groups_all_look_different(knowing, declare, run):
    for n in range(30):
        declare(f"{run}-{n}", {"ledger": b"No."}, {"metadata": {"many": run, "n": n}})
    page = knowing.http.get("/", params={"metadata.many": run, "group": "n", "metric": "threat_recall"})
    assert len(set(re.findall(r'class="dot (look-\d).*? d="(.*?)"', page.text))) == 30


def test_a_list_shows_every_run_by_one_judge(knowing, declare, run):
    http, query = knowing.http, {"metadata.batch": run}
    spec = {"metadata": {"batch": run}}
    [stored] = declare(f"{run}-a", {"club": club.answer()}, spec | {"judge": "my-llm"})
    declare(f"{run}-b", {"club": club.answer()}, spec)
    body = {"kind": "model", "verdicts": club.VERDICTS, "threats": club.STANDINGS}
    http.put(f"/v1/predictions/{stored}/verdicts/my-llm", json=body).raise_for_status()
    for path in ("/", "/rank"):
        own = http.get(path, params=query)
        assert re.search("(differs? .*? (its|their) judge).* 1 of 1 my-llm 0.667", words(own))
        chosen = http.get(
            next(each for each in links(own) if each.endswith(f"judge=my-llm&metadata.batch={run}"))
        )
        text = words(chosen)
        assert re.search(
            "Judged by my-llm.* Threats per answer Sound threats Ruled-out threats avoided", text
        )
        assert re.search(f"{run}-a batch {run} 1 of 1 0.667 (.* )?5 0.600 0.500", text)
        assert f"{run}-b batch {run} 1 of 1 unjudged" in text
        assert {f"/runs/{run}-a?judge=my-llm", f"/runs/{run}-b"} < set(links(chosen))


def test_the_labels_of_the_cost_plot_do_not_overprint(knowing, declare, new_page, run):
    for n in range(7):
        declare(f"{run}-{n}", {"ledger": FINDS_ONE}, {"metadata": {"batch": run}}, cost_usd=1 + n / 50)
    page = new_page(knowing, viewport=PHONE)
    page.goto(f"/rank?metadata.batch={run}")
    boxes = page.locator(".costs .label").evaluate_all("all => all.map(it => it.getBoundingClientRect())")
    assert len(boxes) == page.locator(".key a").count() == 7
    for a, b in combinations(boxes, 2):
        assert min(a["right"], b["right"]) <= max(a["left"], b["left"]) or abs(a["top"] - b["top"]) >= 12
