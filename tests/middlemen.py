"""A real nginx and a real PgBouncer, each on a free loopback port."""

import os
import re
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from sqlalchemy import make_url

from servers import free_port, wait_until
from support import ROOT

MANUAL = ROOT / "docs/proxies.md"


def program(name):
    if found := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return found
    return (pytest.fail if os.environ.get("TEST_REQUIRE_ALL") else pytest.skip)(f"{name} is not installed.")


@contextmanager
def _listening(words, port, log, **options):
    def is_up():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("w") as out, subprocess.Popen(words, stdout=out, stderr=out, **options) as process:
        try:
            wait_until(is_up)
            yield
        finally:
            process.kill()


@contextmanager
def nginx(folder, upstream):
    """The manual's configuration in front of the URL `upstream`. Yields an HTTPS client for it."""
    binary, port = program("nginx"), free_port()
    certificate = folder / "tools.crt"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=tools.example.com"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / "tools.key", "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)

    block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    ours = {"listen 443": f"listen 127.0.0.1:{port}", "/etc/ssl": folder, "http://127.0.0.1:8000": upstream}
    for shown, used in ours.items():
        assert shown in block
        block = block.replace(shown, str(used))
    scratch = [f"{use}_temp_path {folder};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    config = folder / "nginx.conf"
    config.write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr; events {{}}\n"
        f"http {{ access_log off; {' '.join(scratch)}\n{block} }}"
    )
    trust = ssl.create_default_context(cafile=certificate)
    with (
        _listening([binary, "-c", config], port, folder / "nginx.log"),
        httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trust, trust_env=False, timeout=60) as http,
    ):
        yield http


@contextmanager
def pgbouncer(database):
    """Three connections to the URL `database`, pooled by transaction. Yields the pooler's URL."""
    binary, port, url = program("pgbouncer"), free_port(), make_url(database)
    target = url.translate_connect_args(username="user", database="dbname")
    with TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        config = Path(scratch, "pgbouncer.ini")
        config.write_text(
            f"[databases]\n{url.database} = {' '.join(f'{key}={value}' for key, value in target.items())}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        with _listening([binary, config], port, Path(scratch, "log"), user=user):
            yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
