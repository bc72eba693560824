"""Behind the manual's nginx configuration, and called from other sites."""

import json
import re
from urllib.parse import urljoin

import pytest
from pydantic import ValidationError

from middlemen import nginx
from servers import Server
from support import GOLD_DIR, ROOT, prediction
from tmgrade.server.settings import Settings

DASHBOARD = "https://dash.example.com"


@pytest.fixture(scope="module")
def mounted(tmp_path_factory, command):
    settings = {"gold": GOLD_DIR, "graders": 0, "root_path": "/tm/", "cors_origins": f"{DASHBOARD}/"}
    with Server(tmp_path_factory.mktemp("mounted"), **settings) as server:
        made = command("token", "create", "ops", "--scope", "admin", db=server.db)
        server.token = re.search(r"tmg_\S+", made.stdout)[0]
        server.bearer = {"Authorization": f"Bearer {server.token}"}
        yield server


@pytest.fixture(params=["", "/"], ids=["prefix kept", "prefix taken off"])
def proxy(request, mounted, tmp_path):
    with nginx(tmp_path, mounted.url + request.param) as http:
        yield http


def test_a_pipeline_posts_a_large_document_and_follows_its_location(proxy, mounted, run):
    proxy.headers.update(mounted.bearer)
    body = json.dumps(prediction()) + " " * 2_000_000
    stored = proxy.post(f"/tm/v1/runs/{run}/predictions", content=body)
    assert stored.headers["Location"] == f"/tm/v1/predictions/{stored.json()['id']}"
    assert proxy.get(stored.headers["Location"]).json() == stored.json()
    assert "/tm/docs" in proxy.get("/tm/v1/nothing").json()["detail"]
    assert "DELETE" in proxy.patch(f"/tm/v1/runs/{run}").headers["Allow"]
    assert "cannot name a run" in proxy.put("/tm/v1/runs/fix/login").json()["detail"]


def test_a_person_signs_in_over_https_and_every_link_works(proxy, mounted):
    assert proxy.get("/tm/grade").headers["Location"] == "/tm/sign-in?next=%2Fgrade"
    origin = {"Origin": str(proxy.base_url).rstrip("/")}
    signed = proxy.post("/tm/sign-in", data={"token": mounted.token, "next": "/grade"}, headers=origin)
    assert signed.headers["Location"] == "/tm/grade"
    assert {"Secure", "Path=/tm"} <= set(signed.headers["Set-Cookie"].split("; "))
    links = re.findall(r'(?:href|src)="(/[^"#]*)', proxy.get("/tm/grade").text)
    assert {proxy.get(link, follow_redirects=True).status_code for link in links} == {200}


def test_the_api_page_loads_and_calls_under_the_prefix(proxy):
    loads = re.findall(r"""(?:href="|src="|url: ')([^"']+)""", proxy.get("/tm/docs").text)
    assert [proxy.get(urljoin("/tm/docs", each)).status_code for each in loads] == [200] * 4
    assert proxy.get("/tm/openapi.json").json()["servers"] == [{"url": "/tm"}]


def test_the_bare_prefix_is_the_first_page(mounted):
    assert mounted.http.get("/tm", headers=mounted.bearer).status_code == 200
    assert mounted.http.get("/tmhealthz").status_code == 404


def test_a_listed_origin_may_poll_and_read_the_etag(mounted):
    asking = {
        "Access-Control-Request-Method": "GET",
        "Access-Control-Request-Headers": "authorization,if-none-match",
    }
    for origin, allowed in ((DASHBOARD, DASHBOARD), ("https://other.example.com", None)):
        before = mounted.http.options("/tm/v1/gold/helpdesk", headers={"Origin": origin} | asking)
        reply = mounted.http.get("/tm/v1/gold/helpdesk", headers={"Origin": origin} | mounted.bearer)
        assert before.is_success == bool(allowed)
        assert reply.headers.get("Access-Control-Allow-Origin") == allowed
        assert "Access-Control-Allow-Credentials" not in reply.headers
    assert "ETag" in reply.headers["Access-Control-Expose-Headers"]


def test_a_listed_origin_writes_with_a_token_but_not_with_a_visitors_cookie(mounted):
    def status(origin, credentials):
        headers = {"Origin": origin, "Sec-Fetch-Site": "same-site"} | credentials
        return mounted.http.post("/v1/grade", content="{}", headers=headers).status_code

    assert status(DASHBOARD, mounted.bearer) == 200
    assert status(DASHBOARD, {"Cookie": f"tmgrade_token={mounted.token}"}) == 403
    assert status("https://other.example.com", mounted.bearer) == 403


def test_no_origin_is_allowed_by_default(http):
    assert "Access-Control-Allow-Origin" not in http.get("/v1/gold", headers={"Origin": DASHBOARD}).headers


def test_settings_are_read_as_people_write_them():
    assert [Settings(root_path=path).root_path for path in ("/", "tm", "/a/b/")] == ["", "/tm", "/a/b"]
    written = Settings(cors_origins="https://Dash.example.com:443/, http://localhost:3000")
    assert written.allowed_origins == {DASHBOARD, "http://localhost:3000"}


@pytest.mark.parametrize(
    "given",
    [
        {"root_path": "https://tools.example.com/tm"},
        {"root_path": "/a/../b"},
        {"cors_origins": "*"},
        {"cors_origins": "dash.example.com"},
        {"cors_origins": f"{DASHBOARD}/board"},
    ],
)
def test_settings_that_could_never_work_are_refused(given):
    with pytest.raises(ValidationError, match="expected"):
        Settings(**given)


def test_the_grafana_recipe_has_what_infinity_requires():
    page = (ROOT / "docs/dashboards.md").read_text(encoding="utf-8")
    query = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    host = re.match(r"http://[^/]+", query["url"])[0]
    assert query["url_options"]["method"] == "GET"
    assert f'`{host}`, under "Allowed hosts"' in page
