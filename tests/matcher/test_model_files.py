"""Finding, fetching and checking the matcher's model. The hub here is a stand-in on loopback."""

import os
import socket
import subprocess
import sys
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

import tmgrade
from matcher_files import copy_models
from servers import COMMAND
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.grading.matching.known.files import find_matcher
from tmgrade.grading.matching.known.pinned import EMBEDDER, FILES, DamagedModelError


def address(file):
    return f"/{file.repository}/resolve/{file.revision}/{file.name}"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        data = self.server.files.get(self.path, b"")
        busy = len(self.server.asked) <= self.server.busy_for
        self.send_response(429 if busy else 200 if data else 403)
        self.send_header("Content-Length", len(data))
        self.send_header("ETag", sha256(data).hexdigest())
        self.send_header("X-Repo-Commit", self.path.split("/")[4])
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(matcher):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.busy_for = [], 0
        server.files = {address(file): file.path(None).read_bytes() for file in FILES}
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(tmp_path):
    def run(port, *words):
        env = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
        env = {name: value for name, value in env.items() if not name.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(tmp_path / "hf")}
        words = [COMMAND, "model", "fetch", *words]
        return subprocess.run(words, env=env, capture_output=True, text=True, timeout=60)

    return run


@pytest.mark.parametrize("named", [True, False])
def test_the_model_is_fetched_once_and_again_when_damaged(hub, fetch, tmp_path, matcher, named):
    words = ["--model-dir", tmp_path / "a folder"] if named else []
    assert matcher.identity in fetch(hub.server_port, *words).stdout
    hub.asked.clear()
    assert (fetch(hub.server_port, *words).returncode, hub.asked) == (0, [])
    (network,) = tmp_path.rglob(EMBEDDER.name)
    network.write_bytes(b"cut short")
    assert fetch(hub.server_port, *words).returncode == 0
    assert sha256(network.read_bytes()).hexdigest() == EMBEDDER.sha256


def test_a_busy_hub_is_asked_again(hub, fetch):
    hub.busy_for = 2
    assert fetch(hub.server_port).returncode == 0


@pytest.mark.parametrize(("served", "cause"), [(b"", "403"), (b"a proxy's page", "checksum")])
def test_a_bad_download_says_why(hub, fetch, served, cause):
    hub.files[address(EMBEDDER)] = served
    done = fetch(hub.server_port)
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.slow  # the hub's client tries for 23 seconds
def test_with_no_network_it_says_how_to_bring_the_model(fetch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = fetch(deaf.getsockname()[1])
    assert done.returncode == 2
    assert "refused" in done.stderr
    assert "TMGRADE_MODEL_DIR" in done.stderr


@pytest.mark.parametrize("file", FILES, ids=address)
def test_a_damaged_file_gives_no_verdict_and_an_absent_one_no_matcher(matcher, tmp_path, file):
    with file.path(copy_models(tmp_path)).open("ab") as opened:
        opened.write(b" ")
    model = ThreatModel("test", [Threat("T1", text="Modbus has no password.")])
    with pytest.raises(DamagedModelError, match=file.name):
        find_matcher(tmp_path).match(model, tmgrade.load_gold_set()["water-dosing"])
    file.path(tmp_path).unlink()
    assert find_matcher(tmp_path) is None


def test_the_model_loads_on_first_use_and_without_what_it_does_not_need(matcher):
    script = """
import sys, tmgrade
from tmgrade.grading.matching.known.files import find_matcher
assert find_matcher(None).identity and "onnxruntime" not in sys.modules
tmgrade.grade('{"threats": [{"title": "Modbus has no password."}]}', tmgrade.load_gold_set()["water-dosing"])
assert "onnxruntime" in sys.modules and not {"sklearn", "torch", "py3langid"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""
