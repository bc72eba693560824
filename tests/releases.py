"""Records what a release stores and promises, for later releases to be tested against.

PYTHONPATH=eval .venv/bin/python tests/releases.py tests/data/releases/<the newest migration's number>
"""

import base64
import gzip
import json
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

import tmgrade
from known_support import FINDS_ONE, KNOWN
from servers import Server
from support import GOLD, GOLD_DIR, OVERALL, ROOT, prediction
from tmgrade.cli import application
from tmgrade.grading.metrics.registry import RUN_METRICS
from tmgrade.grading.rules import describe_rules
from tmgrade.runs.render.tables import COLUMNS
from tmgrade.server.app import create_app
from tmgrade.server.service.access import create_token
from tmgrade.server.settings import Settings
from tmgrade.server.store.opening import open_database

FIXED_COLUMNS = 22


def public_names():
    """Every route, parameter, key, command, flag, setting, rule, metric, column and Python name."""
    api = create_app().openapi()
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            yield f"route {method} {path}"
            yield from (f"route {method} {path} {each['name']}" for each in operation.get("parameters", []))
    for name, schema in api["components"]["schemas"].items():
        yield from (
            f"key {schema['title'].partition('[')[0] or name}.{key}" for key in schema.get("properties", {})
        )
    yield from _commands("command tmgrade", typer.main.get_command(application()))
    yield from (f"setting {name}" for name in Settings.model_fields)
    yield from (f"rule {rule.id}" for rule in describe_rules())
    yield from (f"rule {rule.id} in {rule.family}" for rule in describe_rules())
    yield from (f"metric {name}" for name in RUN_METRICS)
    yield from (f"csv column {n} {name}" for n, name in enumerate(COLUMNS, 1))
    yield from (f"import {path}" for path in imports_in(manual()))
    yield from (f"python {name}" for name in tmgrade.__all__)
    yield from (f"python Client.{name}" for name in dir(tmgrade.Client) if not name.startswith("_"))


def manual():
    """The text of every page."""
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return "\n".join(page.read_text(encoding="utf-8") for page in pages)


def imports_in(text):
    """The dotted paths below the top level that a text shows, bare or as `from … import …`."""
    dotted = re.sub(r"from (tmgrade[\w.]*) import (\w+)", r"\1.\2", text)
    return set(re.findall(r"\btmgrade(?:\.\w+){2,}", dotted))


def is_shown(name, text):
    """Whether the manual shows a public name, which makes it a promise. A CSV column's place always is."""
    kind, *words = name.split()
    if kind == "csv":
        return int(words[1]) <= FIXED_COLUMNS
    if kind == "import":
        return words[0] in imports_in(text)
    if kind == "route":
        words = [[step for step in words[1].split("/") if "{" not in step][-1], *words[2:]]
    elif kind in ("key", "python", "rule"):
        words = [words[0].rpartition(".")[2]]
    return all(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) for word in words)


def _commands(words, command):
    yield words
    yield from (f"{words} {flag}" for each in command.params for flag in each.opts if flag.startswith("--"))
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{words} {name}", inner)


def fill(http):
    """A little of everything that can be stored. Returns the URLs that show it."""
    spec = {"systems": ["ledger", "brochure"], "formats": ["svg"], "metadata": {"prompt": "v1"}}
    http.put("/v1/runs/kept", json=spec).raise_for_status()
    urls = []
    for system, body in (("ledger", "{"), ("ledger", None), ("brochure", None)):
        doc = prediction(system, "svg")
        url = f"/v1/runs/kept/predictions?system_id={system}&format=svg&record_failure=true"
        location = http.post(url, content=body or json.dumps(doc)).raise_for_status().headers["Location"]
        urls += [location, *(f"{location}/{part}" for part in ("document", "reviews", "history"))]
        for n, reviewer in enumerate([] if body else ["R1", "R2"]):
            ids = [{"threat_id": threat["id"]} for threat in doc["threats"]]
            ratings = [
                each | {"realistic": 2 + n + m, "false_positive": m == 0} for m, each in enumerate(ids)
            ]
            review = OVERALL | {"threats": ratings, "labels": [each | {"cia_add": ["A"]} for each in ids]}
            http.put(f"{location}/reviews/{reviewer}", json=review).raise_for_status()
    http.put("/v1/gold/ledger", json=GOLD["ledger"].inventory | {"notes": "Uploaded."}).raise_for_status()
    http.delete("/v1/gold/helpdesk").raise_for_status()
    http.post("/v1/runs/kept/regrade", json={"gold": "current"}).raise_for_status()
    http.post("/v1/runs/kept/seal").raise_for_status()
    of_run = [f"/v1/runs/kept{part}" for part in ("", "/report", "/history", "/predictions")]
    return [*urls, *of_run, "/v1/runs?metadata.prompt=v1", "/v1/gold", "/v1/gold/ledger"]


def fill_content(http):
    """Known threats, a task's own file, another dialect, usage, verdicts and a narrowed run."""
    files = {"description.md": base64.b64encode(b"The club's books.").decode()}
    club = GOLD["ledger"].inventory | {"system_id": "club", "suite": "own", "private": True}
    http.put("/v1/gold/club", json=club | {"known_threats": KNOWN, "task_files": files}).raise_for_status()
    for trials in (2, 1):
        spec = {"suite": "own", "rubric": "threats", "trials": trials, "metadata": {"model": {"heat": 0.5}}}
        http.put("/v1/runs/content", json=spec).raise_for_status()
    posted = http.post("/v1/runs/content/predictions?system_id=club&cost_usd=0.25", content=FINDS_ONE)
    at = posted.raise_for_status().headers["Location"]
    verdicts = [
        {"known_id": "shared-password", "threat_id": "T1"},
        {"known_id": "no-backup", "threat_id": None},
    ]
    for judge, kind in (("script", "model"), ("R1", "person")):
        http.put(f"{at}/verdicts/{judge}", json={"kind": kind, "verdicts": verdicts}).raise_for_status()
    missed = {"description": "Receipts are kept for ever."}
    http.post(f"{at}/reviews/R1/missed-threats", json=missed).raise_for_status()
    return [
        *(at + part for part in ("", "/threats", "/known-threats", "/verdicts")),
        *(f"/v1/runs/content{part}" for part in ("", "/report", "/spot-check", "/missed-threats")),
        *(f"/v1/gold/club/{part}" for part in ("threats", "description.md")),
        "/v1/runs?metadata.model.heat=0.50",
    ]


def fill_judged(http):
    """A ruled-out threat, standings, and a run with a judge and fields of its own."""
    task = "The club's books. Receipts over 1 MB are refused."
    huge = {"id": "huge", "description": "A huge receipt exhausts memory.", "because": "They are refused."}
    gold = GOLD["ledger"].inventory | {
        "system_id": "guild",
        "known_threats": KNOWN | {"ruled_out": [huge]},
        "task_files": {"description.md": base64.b64encode(task.encode()).decode()},
    }
    http.put("/v1/gold/guild", json=gold).raise_for_status()
    spec = {"systems": ["guild"], "rubric": "threats", "judge": "reader", "fields": {"mitigation": "Cure"}}
    http.put("/v1/runs/judged", json=spec).raise_for_status()
    answer = FINDS_ONE.replace("Mitigation", "Cure")
    posted = http.post("/v1/runs/judged/predictions?system_id=guild", content=answer)
    at = posted.raise_for_status().headers["Location"]
    verdicts = [
        {"known_id": "shared-password", "threat_id": "T1", "mitigated": True},
        {"known_id": "no-backup", "threat_id": None},
        {"known_id": "huge", "threat_id": "T2"},
    ]
    standings = [
        {"threat_id": "T1", "standing": "holds"},
        {"threat_id": "T2", "standing": "contradicted", "quote": "Receipts over 1 MB are refused."},
    ]
    body = {"kind": "model", "verdicts": verdicts, "threats": standings}
    http.put(f"{at}/verdicts/reader", json=body).raise_for_status()
    return [
        *(at + part for part in ("", "/threats", "/known-threats", "/verdicts")),
        *(f"/v1/runs/judged{part}" for part in ("", "/report", "/report?judge=matcher")),
    ]


def shown(reply):
    reply.raise_for_status()
    return reply.json() if reply.headers["Content-Type"] == "application/json" else reply.text


def record(folder):
    with TemporaryDirectory() as scratch, Server(Path(scratch), gold=GOLD_DIR) as server:
        with closing(open_database(server.db, create=False)) as db:
            token = create_token(db, "tests", ["admin"])
            create_token(db, "robot", ["judge"], judge="robot")
        server.http.headers["Authorization"] = f"Bearer {token}"
        urls = [url for each in (fill, fill_content, fill_judged) for url in each(server.http)]
        replies = {url: shown(server.http.get(url)) for url in urls}
        with closing(sqlite3.connect(server.db)) as conn:
            dump = "\n".join(conn.iterdump())
    folder.mkdir(parents=True)
    for name, text in (
        ("database.sql", dump),
        ("replies.json", json.dumps({"token": token, "replies": replies})),
    ):
        (folder / f"{name}.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    text = manual()
    promised = sorted({name for name in public_names() if is_shown(name, text)})
    (folder / "public-names.txt").write_text("".join(f"{name}\n" for name in promised))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
