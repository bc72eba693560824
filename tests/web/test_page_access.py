import httpx
import pytest

from tmgrade.server.api.guard import SESSION_COOKIE
from tmgrade.server.web import box, downloads, predictions, review, runs, samples, systems, trends
from tmgrade.server.web.pages import PageRoute

ANSWERS = {"realistic": "4", "false_positive": "no", "labels_ok": "yes"}


@pytest.fixture
def as_(guarded):
    """Sends a request as a browser that holds this token."""
    with httpx.Client(base_url=guarded.url, timeout=60, trust_env=False) as client:

        def send(name, method, address, headers=(), **options):
            client.cookies.clear()
            cookie = {"Cookie": f"{SESSION_COOKIE}={guarded.tokens.get(name, name)}"} if name else {}
            return client.request(method, address, headers=cookie | dict(headers), **options)

        yield send


def test_every_page_needs_its_scope(guarded, as_, store, run):
    names = {"run": run, "id": store(guarded.http), "step": 1, "sample": "careful"}
    names |= {"ending": "md", "system_id": "helpdesk"}
    modules = trends, runs, downloads, systems, box, samples, predictions, review
    routes = [route for module in modules for route in module.router.routes if isinstance(route, PageRoute)]
    assert len(routes) > 10
    for route in routes:
        method, address = min(route.methods), route.path.format(**names)
        allowed, other = ("ann", "reader") if address.startswith("/review") else ("reader", "ann")
        for nobody in (None, "tmg_revoked"):
            assert as_(nobody, method, address).headers["location"].startswith("/sign-in"), address
        assert as_(allowed, method, address).status_code in (200, 303, 422), address
        for name in ["pipeline"] if address == "/" else ["pipeline", other]:
            refused = as_(name, method, address)
            assert (refused.status_code, refused.headers["content-type"][:9]) == (403, "text/html"), address
    assert as_("ann", "GET", "/").headers["location"] == "/review"


def test_a_reviewer_reads_and_writes_only_their_own_answers(guarded, as_, store, run):
    stored = store(guarded.http)
    step = f"/review/predictions/{stored}/1"
    assert as_("ann", "POST", step, data=ANSWERS | {"notes": "a private thought"}).status_code == 303
    assert "a private thought" in as_("ann", "GET", step).text

    for address in ("/review", f"/review/runs/{run}", step):
        seen = as_("bo", "GET", address).text
        assert not any(word in seen for word in ("a private thought", ">ann<", "Inventory F1", "1.000"))
        assert as_("bo", "GET", f"{address}?reviewer=ann").status_code == 403
    assert as_("bo", "POST", f"{step}?reviewer=ANN", data=ANSWERS).status_code == 403
    assert len(guarded.http.get(f"/v1/predictions/{stored}/reviews").json()["history"]) == 2


def test_another_site_cannot_post_a_form(guarded, as_, store):
    step = f"/review/predictions/{store(guarded.http)}/1"
    for address in (step, "/sign-in", "/sign-out", "/grade"):
        assert as_("root", "POST", address, {"Sec-Fetch-Site": "cross-site"}, data=ANSWERS).status_code == 403


@pytest.mark.parametrize(
    ("given", "followed"),
    [
        ("/runs/a?metric=valid_rate", "/runs/a?metric=valid_rate"),
        *(
            (each, "/")
            for each in ("//elsewhere.test", "/\\elsewhere.test", "/\t/elsewhere.test", "https://a.test")
        ),
        *((each, "/") for each in ("javascript:alert(1)", "/a\r\nSet-Cookie: b=c", "")),
    ],
)
def test_sign_in_leads_only_to_our_own_pages(guarded, as_, given, followed):
    reply = as_(None, "POST", "/sign-in", data={"token": guarded.tokens["reader"], "next": given})
    assert reply.headers["location"] == followed


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_kept_from_scripts_other_sites_and_plain_http(guarded, as_, scheme):
    origin = {"Origin": guarded.url.replace("http", scheme)}
    reply = as_(None, "POST", "/sign-in", origin, data={"token": guarded.tokens["ann"]})
    flags = set(reply.headers["set-cookie"].lower().split("; ")[1:])
    assert flags == {"httponly", "path=/", "samesite=lax"} | ({"secure"} if scheme == "https" else set())
    assert guarded.tokens["ann"] not in guarded.log.read_text()


@pytest.mark.parametrize(
    ("token", "status"), [("", 401), ("tmg_wrong", 401), ("é\0", 401), ("pipeline", 403)]
)
def test_a_token_that_opens_no_page_sets_no_cookie(guarded, as_, token, status):
    reply = as_(None, "POST", "/sign-in", data={"token": guarded.tokens.get(token, token)})
    assert reply.status_code == status
    assert "set-cookie" not in reply.headers


def test_an_open_service_has_no_sign_in(http):
    assert http.get("/sign-in?next=/grade").headers["location"] == "/grade"
    assert "set-cookie" not in http.post("/sign-in", data={"token": "anything"}).headers


def test_one_callers_copy_of_a_run_page_is_not_anothers(guarded, as_, store, run):
    store(guarded.http)
    held = {"If-None-Match": as_("root", "GET", f"/runs/{run}").headers["etag"]}
    assert as_("root", "GET", f"/runs/{run}", held).status_code == 304
    assert as_("reader", "GET", f"/runs/{run}", held).status_code == 200


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/", 200),
        ("/nowhere", 404),
        ("/runs/nothing", 404),
        ("/runs/no%20name", 404),
        ("/predictions/p_nothing", 404),
        ("/compare?run=nothing&baseline=%00", 404),
        ("/static/secrets.txt", 404),
        ("/?cursor=x", 422),
        ("/?metric=x", 422),
        ("/runs/any/predictions?format=x", 422),
        ("/runs/any/predictions?system_id=%00", 422),
        ("/review?reviewer=%23", 422),
    ],
)
def test_pages_and_refusals_are_html_under_a_strict_policy(http, address, status):
    reply = http.get(address, headers={"Accept": "text/html"})
    assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8")
    policy = reply.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert reply.headers["referrer-policy"] == "same-origin"


def test_the_api_keeps_its_own_refusals_and_document(http):
    for address, accept in (("/v1/nowhere", "text/html"), ("/nowhere", "*/*")):
        assert http.get(address, headers={"Accept": accept}).json()["code"] == "not-found"
    paths = http.get("/openapi.json").json()["paths"]
    assert not {"/", "/grade", "/review", "/sign-in", "/runs/{run}"} & set(paths)
