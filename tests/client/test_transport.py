"""When the client sends a request again, and what its errors show."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from servers import free_port
from tmgrade import Client
from tmgrade.core.errors import TmgradeError
from tmgrade.reports.gate import Gate

HANG_UP = None
ONCE = {
    "regrade": lambda client: client.regrade("r"),
    "delete": lambda client: client.delete("r"),
    "retire": lambda client: client.retire_gold("s"),
}


@contextmanager
def gateway(status, bodies=None):
    """Answers everything with `status`. Yields its address and the requests that it got."""
    got = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if bodies is not None:
                bodies.append(body)
            got.append(self.path)
            if status is not HANG_UP:
                self.send_response_only(status)
                self.send_header("Retry-After", "0")
                self.end_headers()

        do_GET = do_POST = do_DELETE = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}", got
        finally:
            server.shutdown()


def failure(url, call, token=None):
    with pytest.raises(TmgradeError) as caught, Client(url, token, retries=1) as client:
        call(client)
    return caught.value


@pytest.mark.parametrize("status", [502, 504, HANG_UP])
@pytest.mark.parametrize("call", ONCE)
def test_what_may_have_been_done_is_not_done_again(status, call):
    with gateway(status) as (address, got):
        error = failure(f"http://{address}", ONCE[call])
    assert (len(got), error.code) == (1, "outcome-unknown")


@pytest.mark.parametrize("status", [408, 429, 503])
def test_a_regrade_that_was_turned_away_is_sent_again(status):
    with gateway(status) as (address, got):
        assert failure(f"http://{address}", ONCE["regrade"]).status == status
    assert len(got) == 2


def test_a_regrade_that_never_left_is_only_unreachable():
    assert failure(f"http://127.0.0.1:{free_port()}", ONCE["regrade"]).code == "unreachable"


@pytest.mark.parametrize("status", [502, 504, HANG_UP])
def test_a_prediction_is_sent_again(status):
    with gateway(status) as (address, got):
        failure(f"http://{address}", lambda client: client.submit("r", "{}"))
    assert len(got) == 2


@pytest.mark.parametrize("status", [200, 500, 504, HANG_UP])
@pytest.mark.parametrize(
    "start",
    [
        "http://ann:hunter2",
        "http://ann:a@hunter2",
        "http://ann:hunter2/a",
        "ann:hunter2",
        "ftp://ann:hunter2",
    ],
)
def test_no_error_shows_a_urls_password(status, start):
    with gateway(status) as (address, _):
        detail = failure(f"{start}@{address}", lambda client: client.report("r")).detail
    assert "hunter2" not in detail
    assert "127.0.0.1" in detail


def test_no_error_shows_a_token():
    assert "hunter2" not in failure(f"http://127.0.0.1:{free_port()}", ONCE["delete"], "hunter2\nx").detail


def test_a_gate_is_sent_without_keys_that_an_older_server_would_refuse():
    bodies = []
    with gateway(400, bodies) as (address, _):
        failure(f"http://{address}", lambda client: client.gate("r", Gate(require=["complete"])))
    assert list(map(json.loads, bodies)) == [{"require": ["complete"]}]
