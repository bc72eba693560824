"""What a container's environment does to the service and to the image's health check."""

import json
import re
import subprocess
import sys

from commands import as_process
from servers import Server, environment, free_port
from support import GOLD_DIR, ROOT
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
