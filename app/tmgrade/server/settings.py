"""The service's settings. Each is also the environment variable `TMGRADE_<NAME>`."""

import ipaddress
import os
import re
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from tmgrade.core.limits import DEFAULT_LIMITS, Limits

_ROOT_PATH = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)
_ORIGIN = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", re.ASCII)
_USUAL_PORTS = {"http": ":80", "https": ":443"}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TMGRADE_", env_ignore_empty=True, protected_namespaces=())

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    db: str = "tmgrade.db"
    gold: Annotated[list[Path], NoDecode] = Field(default_factory=list)
    catalog: Path | None = None
    model_dir: Path | None = None
    workers: int = Field(default=1, ge=1)
    # Two at least, so that one large document does not hold up every other.
    graders: int = Field(default=min(max(os.cpu_count() or 2, 2), 4), ge=0)
    root_path: str = ""
    cors_origins: str = ""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    shutdown_seconds: int = Field(default=30, ge=0)
    read_seconds: float = Field(default=60, gt=0)
    max_bytes_in_hand: int = Field(default=4 * DEFAULT_LIMITS.max_body_bytes, ge=1)

    max_body_bytes: int = Field(default=DEFAULT_LIMITS.max_body_bytes, ge=1)
    max_depth: int = Field(default=DEFAULT_LIMITS.max_depth, ge=1, le=199)  # the parser's own limit is 200
    max_items: int = Field(default=DEFAULT_LIMITS.max_items, ge=1)
    max_values: int = Field(default=DEFAULT_LIMITS.max_values, ge=1)
    max_findings: int = Field(default=DEFAULT_LIMITS.max_findings, ge=1)

    @field_validator("port", mode="before")
    @classmethod
    def _skip_service_link(cls, port: object) -> object:
        # Kubernetes sets TMGRADE_PORT=tcp://10.0.0.1:80 in every pod beside a Service named tmgrade.
        if isinstance(port, str) and port.startswith("tcp://"):
            raise PydanticUseDefault
        return port

    @field_validator("gold", mode="before")
    @classmethod
    def _split_folders(cls, given: object) -> object:
        """Several folders are written as in PATH."""
        return str(given).split(os.pathsep) if isinstance(given, str | Path) else given or []

    @field_validator("root_path")
    @classmethod
    def _tidy_root_path(cls, given: str) -> str:
        path = f"/{given.strip('/')}".rstrip("/")
        if not _ROOT_PATH.fullmatch(path):
            raise ValueError("expected a path such as /tools/tmgrade, of letters, digits and . _ ~ -")
        return path

    @field_validator("cors_origins")
    @classmethod
    def _tidy_origins(cls, given: str) -> str:
        """As browsers write them, since they are compared as text."""
        origins = [each.rstrip("/") for each in given.lower().replace(",", " ").split()]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("expected origins such as https://dash.example.com, with no path and no *")
        return ",".join(each.removesuffix(_USUAL_PORTS[each.partition(":")[0]]) for each in origins)

    @property
    def allowed_origins(self) -> frozenset[str]:
        return frozenset(filter(None, self.cors_origins.split(",")))

    @property
    def limits(self) -> Limits:
        return Limits(**{limit.name: getattr(self, limit.name) for limit in fields(Limits)})


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"
