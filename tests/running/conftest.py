"""A mock OpenAI-compatible server on loopback, gold with descriptions, and the command in this process."""

import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from known_support import FINDS_ONE, write_gold
from servers import Server


class MockModel(ThreadingHTTPServer):
    """`answer(prompt)` gives a text, an HTTP status, fields of the choice, or a status with its whole body.

    None never replies. A body that is a list is sent as a stream of events.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.words = ["--model", "openai-api/mock/tiny", "--base-url", self.url, "--retries", "0"]
        self.answer = lambda prompt: FINDS_ONE
        self.usage = {"prompt_tokens": 500, "completion_tokens": 100, "total_tokens": 600}
        self.requests, self.closing = [], threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        answer = self.server.answer((request.get("messages") or request["input"])[-1]["content"])
        if answer is None:
            self.server.closing.wait(60)
        elif isinstance(answer, tuple):
            self._send(*answer)
        elif isinstance(answer, int):
            self._send(answer, {"error": {"message": f"The mock says {answer}."}})
        else:
            choice = {"message": {"content": answer}} if isinstance(answer, str) else answer
            choice = {"index": 0, "finish_reason": "stop", **choice}
            choice["message"] = {"role": "assistant", **choice["message"]}
            self._send(200, {"id": "1", "model": "tiny", "choices": [choice], "usage": self.server.usage})

    def _send(self, status, body):
        kind, text = "application/json", json.dumps(body)
        if isinstance(body, list):
            kind = "text/event-stream"
            text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in body)
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch):
    for name in (
        "MOCK_API_KEY",
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
    ):
        monkeypatch.setenv(name, "none")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with MockModel() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(scope="session")
def gold(tmp_path_factory, matcher):
    folder = tmp_path_factory.mktemp("described")
    for system in ("club", "choir"):
        write_gold(folder, system)
        (folder / system / "description.md").write_text(f"The {system}'s books. $(exit 1) `false` {{output}}")
    return write_gold(folder, "plain", suite="undescribed")


@pytest.fixture(scope="session")
def described_server(tmp_path_factory, gold):
    with Server(tmp_path_factory.mktemp("server"), gold=gold) as started:
        yield started


@pytest.fixture(params=["folder", "server"])
def where(request, gold, tmp_path, run):
    """The words that name a new run."""
    if request.param == "folder":
        return [tmp_path / run, "--gold", gold]
    return [run, "--url", request.getfixturevalue("described_server").url]


@pytest.fixture
def cli(command):
    def call(*words):
        done = command(*words)
        return SimpleNamespace(status=done.returncode, out=done.stdout, err=done.stderr)

    return call


@pytest.fixture
def report_of(gold):
    import tmgrade

    def report(where, **plan):
        if where[1] == "--url":
            with tmgrade.Client(where[2]) as client:
                return client.report(where[0])
        return tmgrade.grade_run(where[0], tmgrade.load_gold_set(gold), rubric="threats", **plan).report

    return report


@pytest.fixture
def tool(tmp_path):
    """A command line that runs some Python."""

    def write(code, arguments="{task}"):
        (tmp_path / "tool.py").write_text(f"import json, os, sys, time\nfrom pathlib import Path\n{code}")
        return f"'{sys.executable}' -S '{tmp_path / 'tool.py'}' {arguments}"

    return write
