"""What a container's environment does to the service and to the image's health check."""

import json
import re
import subprocess
import sys

from club import THREATS
from commands import as_process
from servers import Server, environment, free_port
from support import GOLD_DIR, ROOT
from tmgrade.grading.matching.known.pinned import FILES
from tmgrade.server.settings import Settings


def test_a_kubernetes_service_link_is_not_taken_for_the_port(monkeypatch, tmp_path):
    link = "tcp://127.0.0.1:80"
    # It gets as far as the gold, which is checked before anything listens.
    assert "no gold here" in as_process("serve", port=link, gold=tmp_path).stderr
    assert "TMGRADE_PORT" in as_process("serve", port="eighty", gold=tmp_path).stderr
    monkeypatch.setenv("TMGRADE_PORT", link)
    assert (Settings().port, Settings(port=9000).port) == (8000, 9000)


def test_the_health_check_asks_the_service_and_not_a_proxy(tmp_path):
    _, *words = json.loads(re.search(r"HEALTHCHECK.*\n *CMD (.*)", (ROOT / "Dockerfile").read_text())[1])

    def check(server):
        proxied = {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": "", "NO_PROXY": ""}
        env = environment(host="0.0.0.0", port=server.port) | proxied
        return subprocess.run([sys.executable, *words], env=env, capture_output=True).returncode

    with Server(tmp_path, gold=GOLD_DIR, graders=0, root_path="/tm") as server:
        assert check(server) == 0
    assert check(server) == 1


def test_every_way_to_run_the_image_allows_more_time_than_the_drain():
    texts = "".join(
        (ROOT / name).read_text() for name in ("compose.yaml", "docs/operating.md", "docs/proxies.md")
    )
    allowed = re.findall(
        r"(?:stop_grace_period: |--stop-timeout |terminationGracePeriodSeconds: )(\d+)", texts
    )
    assert [int(each) > Settings().shutdown_seconds for each in allowed] == [True] * 3


def test_a_damaged_model_is_not_ready_where_gold_needs_it(matcher, tmp_path):
    model, needing = tmp_path / "model", {"system_name": "Club", "known_threats": THREATS}

    def readiness(server):
        return server.http.get("/readyz").json().get("code", "ready")

    with Server(tmp_path, gold=GOLD_DIR, model_dir=model) as server:
        server.http.put("/v1/gold/club", json=needing).raise_for_status()
        assert readiness(server) == "ready", "with no model at all, it grades the rest"
        links = {file.path(model): file.path(None) for file in FILES}
        for link, sound in links.items():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(sound)
        assert readiness(server) == "ready"
        damaged = next(iter(links))
        damaged.unlink()
        damaged.write_bytes(b"cut off")
        assert (readiness(server), server.http.get("/healthz").status_code) == ("model-damaged", 200)
        server.http.delete("/v1/gold/club").raise_for_status()
        assert readiness(server) == "ready"
        server.http.put("/v1/gold/club", json=needing).raise_for_status()
        assert readiness(server) == "model-damaged"
        damaged.unlink()
        damaged.symlink_to(links[damaged])
        assert readiness(server) == "ready"
