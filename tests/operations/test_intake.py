"""What a request may hold, and for how long."""

import gzip
import socket
import sqlite3
from contextlib import closing, suppress
from http.client import HTTPResponse
from select import select

import pytest

from servers import ServerProcess, wait_until
from support import GOLD_DIR

POST = b"POST /v1/grade HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


def document(size):
    return b"{}".ljust(size)


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=20)


def reply_on(connection):
    with closing(HTTPResponse(connection)) as reply:
        reply.begin()
        return reply.status, reply.read()


def is_closed(connection):
    with suppress(ConnectionError):
        return connection.recv(1) == b""
    return True


@pytest.fixture(scope="module")
def hasty(tmp_path_factory):
    with ServerProcess(
        tmp_path_factory.mktemp("hasty"), gold=GOLD_DIR, graders=0, read_seconds=0.5
    ) as server:
        yield server


def test_bodies_beyond_the_bound_are_turned_away_until_there_is_room(tmp_path):
    with ServerProcess(tmp_path, gold=GOLD_DIR, graders=0, max_bytes_in_hand=300_000) as server:

        def post(body, **headers):
            return server.http.post("/v1/grade", content=body, headers=headers)

        def unfinished():
            """A request whose bytes are held. If the probe got in first, it is refused and tried again."""
            connection = connect(server)
            connection.sendall(POST % 200_001 + document(200_000))
            server.http.get("/healthz")
            if post(document(100_001)).status_code == 503 and not select([connection], [], [], 0.1)[0]:
                return connection
            connection.close()
            return None

        with wait_until(unfinished) as slow:
            packed = gzip.compress(document(200_000))
            for busy in (
                post(document(200_000)),
                post(packed, **{"Content-Encoding": "gzip"}),
                server.http.put("/v1/runs/r", content=gzip.compress(b'{"a": "%s"}' % (b"a" * 200_000))),
            ):
                assert (busy.status_code, busy.json()["code"], busy.headers["Retry-After"]) == (
                    503,
                    "busy",
                    "2",
                )
            assert post(document(100_000)).status_code == 200
            slow.sendall(b" ")
            assert reply_on(slow)[0] == 200
        # Nothing is left counted, so a body above the bound is alone, and is taken.
        assert post(document(400_000)).status_code == 200

        with connect(server) as abandoned:
            abandoned.sendall(POST % 400_001 + document(400_000))
            server.http.get("/healthz")
            assert post(document(60_000)).status_code == 200  # a small one always is
        wait_until(lambda: post(document(400_000)).status_code == 200)


def test_half_a_body_is_a_408(hasty):
    with connect(hasty) as connection:
        connection.sendall(POST % 100 + b"{")
        status, body = reply_on(connection)
        assert (status, b"body-too-slow" in body, is_closed(connection)) == (408, True, True)


@pytest.mark.parametrize("sent", [b"", b"\r\n", b"GET /healthz HTTP/1.1\r\nHo"])
def test_a_connection_that_brings_no_request_is_closed(hasty, sent):
    with connect(hasty) as connection:
        connection.sendall(sent)
        assert is_closed(connection)


@pytest.mark.parametrize(
    ("first", "status"),
    [(b"GET /healthz HTTP/1.1\r\n\r\n", 200), (POST % 10**9, 413)],
    ids=["headers", "body"],
)
def test_dripping_bytes_after_a_reply_does_not_keep_a_connection(hasty, first, status):
    def drip():
        try:
            connection.sendall(b"a")
        except ConnectionError:
            return True

    with connect(hasty) as connection:
        connection.sendall(first)
        assert reply_on(connection)[0] == status
        connection.sendall(b"GET /")
        wait_until(drip, seconds=20)


def test_endless_headers_are_cut_off(server):
    with connect(server) as connection:
        with suppress(ConnectionError):
            connection.sendall(b"GET /healthz HTTP/1.1\r\nLong: " + b"a" * 2_000_000)
        with suppress(ConnectionError):
            assert reply_on(connection)[0] == 400
        assert is_closed(connection)


def test_the_deadline_does_not_cut_off_a_slow_answer(hasty):
    with (
        closing(sqlite3.connect(hasty.db)) as other_writer,
        connect(hasty) as waiting,
        connect(hasty) as silent,
    ):
        other_writer.execute("BEGIN IMMEDIATE")
        waiting.sendall(b"PUT /v1/runs/slow HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert is_closed(silent)  # so the deadline has passed
        other_writer.rollback()
        assert reply_on(waiting)[0] == 201
