"""The image's health check: `python -m tmgrade.server.probe` exits 0 if this machine's service is ready."""

import sys
from contextlib import closing
from http.client import HTTPConnection

from tmgrade.server.settings import Settings

_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def main() -> None:
    settings = Settings()
    host = _LOOPBACK_OF.get(settings.host, settings.host)
    # Unlike urllib, this obeys no `http_proxy`.
    with closing(HTTPConnection(host, settings.port, timeout=8)) as connection:
        try:
            connection.request("GET", "/readyz")
            reply = connection.getresponse()
        except OSError as error:
            sys.exit(f"Nothing answers on {host}, port {settings.port}: {error}.")
        if reply.status != 200:
            sys.exit(reply.read().decode())


if __name__ == "__main__":
    main()
