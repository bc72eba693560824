"""The pages that set runs side by side: comparisons, trends, rankings, and the files made of them."""

import re

import pytest
from playwright.sync_api import expect

from known_support import FINDS_ONE
from page_support import FINDS_NONE, links, words
from support import prediction
from tmgrade.server.web import charts
from tmgrade.server.web.wording import percent


def test_a_comparison_opens_with_its_summary_and_leads_to_what_changed(knowing, declare, run):
    http, base = knowing.http, f"{run}-base"
    gained, lost = declare(run, {"ledger": FINDS_ONE, "bare": FINDS_NONE}, cost_usd=0.01)
    lacked, had = declare(base, {"ledger": FINDS_NONE, "bare": FINDS_ONE}, cost_usd=0.04)
    page = http.get(f"/compare?run={run}&baseline={base}")
    text = words(page)
    assert text.index(http.get(f"/v1/runs/{run}/compare/{base}").json()["summary"]) < text.index("Automated")
    assert re.search(
        r"bare baseline · system \N{MINUS SIGN}0\.500 .* ledger baseline · system \+0\.500", text
    )
    assert "Cost $0.04 $0.01 0.25\N{MULTIPLICATION SIGN}" in text
    leads = [http.get(each).headers["location"] for each in links(page) if re.search("found=|missed=", each)]
    assert leads == [f"/predictions/{each}#known" for each in (had, lost, lacked, gained)]


def test_no_change_too_few_systems_and_nothing_in_common_look_different(knowing, declare, run):
    declare(run, {"ledger": FINDS_ONE})
    declare(f"{run}-worse", {"ledger": FINDS_NONE})
    declare(f"{run}-apart", {"bare": FINDS_ONE})
    pages = [knowing.http.get(f"/compare?run={run}{end}&baseline={run}") for end in ("", "-worse", "-apart")]
    assert [re.search(r'class="badge \w+ (\w+)">([^<]+)', page.text).groups() for page in pages] == [
        ("no_change", "No change"),
        ("too_few_systems", "Too few systems to say"),
        ("nothing_in_common", "Nothing in common"),
    ]


def test_a_run_of_failed_calls_is_not_listed_as_sound(knowing, declare, run):
    declare(run, {"ledger": b'{"error": {"message": "Rate limit reached."}}'})
    assert re.search(
        r'badge bad">1 of 1</span><small>1 unreadable', knowing.http.get(f"/rank?run={run}").text
    )


@pytest.mark.parametrize("address", ["/compare", "/compare/report.html"])
def test_a_comparison_names_each_runs_model(knowing, declare, run, address):
    for size in ("big", "small"):
        declare(f"{run}-{size}", {"ledger": FINDS_ONE}, {"metadata": {"model": f"our/{size}"}})
    text = words(knowing.http.get(address, params={"run": f"{run}-big", "baseline": f"{run}-small"}))
    assert f"{run}-big model our/big {run}-small model our/small" in text


def test_cells_that_read_alike_are_shaded_alike():
    assert (charts.shade(0.49999), charts.shade(0.99999)) == (charts.shade(0.5), charts.shade(0.999))


def test_any_run_can_be_chosen(knowing, run):
    for n in range(52):
        knowing.http.put(f"/v1/runs/{run}-{n}", json={"systems": ["bare"]})
    assert knowing.http.get("/compare").text.count(f">{run}-0</option>") == 2


def test_a_view_of_the_runs_is_chosen_by_form_and_shared_by_its_address(knowing, declare, new_page, run):
    for name, document, cost in (
        ("a", FINDS_NONE, 1),
        ("b", FINDS_ONE, 3),
        ("c", FINDS_ONE, 2),
        ("d", FINDS_ONE, 9),
    ):
        metadata = {
            "team": {"id": "other" if name == "d" else run},
            "kind": "trial" if name == "b" else "nightly",
        }
        declare(f"{run}-{name}", {"ledger": document}, {"metadata": metadata}, cost_usd=cost)
    page = new_page(knowing)
    page.goto("/")
    if not (team := page.locator("[name='metadata.team.id']")).is_visible():
        page.get_by_text("More filters").click()
    team.select_option(run)
    page.keyboard.press("Escape")
    page.get_by_label("Group by").select_option("kind")
    page.get_by_text("Metrics", exact=True).click()
    for name in ("Specific threats", "Valid documents"):
        page.get_by_label(name, exact=True).uncheck()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Show").click()
    page.wait_for_url(re.compile("group=kind"))

    shared = new_page(knowing, java_script_enabled=False)
    shared.goto(page.url)
    expect(shared.locator("tbody th a")).to_have_text([f"{run}-{name}" for name in "cba"])
    expect(shared.locator(".tile figcaption").last).to_have_text("Cost $2.00")
    expect(shared.locator(".tile").first.locator(".join")).to_have_count(1)
    expect(shared.locator(".costs .dot")).to_have_count(3)
    for name in "ab":
        shared.get_by_label(f"Rank {run}-{name}").check()
    shared.get_by_role("button", name="Rank").click()
    expect(shared.get_by_role("heading", name="Threat recall: 2 runs")).to_be_visible()
    expect(shared.locator("tbody th a")).to_have_text([f"{run}-b", f"{run}-a"])


@pytest.mark.parametrize(
    ("address", "status", "says"),
    [
        ("/?metric=threat_recal", 422, "Did you mean"),
        ("/?metadata.no=such", 200, "No run fits"),
        ("/rank?metadata.no=such&group=%00", 200, "No run fits"),
        ("/rank?run=%00", 200, "no such run"),
        ("/rank?" + "run=a&" * 101, 422, "at most 100 runs"),
        ("/compare/report.html?run=a%0d%0ab&baseline=c", 404, "There is no run"),
    ],
)
def test_a_bad_view_says_why(http, address, status, says):
    reply = http.get(address)
    assert (reply.status_code, says in reply.text) == (status, True)


def test_a_rounded_percentage_is_never_all_or_none():
    assert list(map(percent, [1, 0.999, 0.5, 0.001, 0])) == ["100%", "99%", "50%", "1%", "0%"]


@pytest.mark.parametrize("address", ["/runs/{run}", "/compare?run={run}&baseline={run}-base"])
def test_a_download_stands_alone_and_holds_no_private_gold(knowing, declare, browser, run, tmp_path, address):
    *_, private = declare(run, {"ledger": FINDS_NONE, "vault": FINDS_NONE})
    declare(f"{run}-base", {"ledger": FINDS_ONE, "vault": FINDS_ONE})
    form = {"realistic": 1, "false_positive": "yes", "notes": "It misses Hush 0."}
    knowing.http.post(f"/review/predictions/{private}/1?reviewer=ann", data=form)
    page = browser.new_page(base_url=knowing.url)
    page.context.add_cookies(knowing.cookies)
    page.goto(address.format(run=run))
    expect(page.get_by_text("Hush 0").first).to_be_visible()
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="one HTML file").click()
    assert re.fullmatch(f"{run}(-against-{run}-base)?.html", saved.value.suggested_filename)
    saved.value.save_as(file := tmp_path / "saved.html")
    assert not re.search(r"hush|href=|src=|url\(|<script|<form", file.read_text(), re.IGNORECASE)

    page.goto(file.as_uri())
    expect(page.locator(".lead")).to_contain_text("2 systems")
    expect(page.get_by_text("All treasurers share one password")).to_be_visible()
    expect(page.get_by_text(re.compile("private systems.*: vault"))).to_be_visible()
    expect(page.locator(".card").first).to_have_css("border-radius", "10px")
    page.close()


def test_a_system_that_became_private_is_kept_out_of_earlier_runs_too(guarded, store, run):
    http, gold = guarded.http, guarded.http.get("/v1/gold/helpdesk").json() | {"system_id": run}
    http.put(f"/v1/gold/{run}", json=gold).raise_for_status()
    http.put(f"/v1/runs/{run}", json={"systems": [run], "formats": ["mermaid"]})
    store(http, prediction() | {"inventory": {}}, run)
    unmet = http.get(f"/v1/runs/{run}/report").json()["contracts"]["unmet"][0]["message"]
    assert unmet in words(http.get(f"/runs/{run}/report.html"))
    http.put(f"/v1/gold/{run}", json=gold | {"private": True}).raise_for_status()
    private = words(http.get(f"/runs/{run}/report.html"))
    http.delete(f"/v1/gold/{run}").raise_for_status()
    for after in (private, words(http.get(f"/runs/{run}/report.html"))):
        assert (unmet in after, f"private systems: {run}." in after) == (False, True)
