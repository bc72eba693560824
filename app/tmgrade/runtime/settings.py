"""The service's settings. Each is also the environment variable `TMGRADE_<NAME>`."""

import ipaddress
import os
from dataclasses import fields
from pathlib import Path
from typing import Literal

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from tmgrade.limits import DEFAULT_LIMITS, Limits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TMGRADE_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    db: str = "tmgrade.db"
    gold: Path | None = None
    catalog: Path | None = None
    workers: int = Field(default=1, ge=1)
    # Two at least, so that one large document does not hold up every other.
    graders: int = Field(default=min(max(os.cpu_count() or 2, 2), 4), ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    shutdown_seconds: int = Field(default=30, ge=0)

    max_body_bytes: int = Field(default=DEFAULT_LIMITS.max_body_bytes, ge=1)
    max_depth: int = Field(default=DEFAULT_LIMITS.max_depth, ge=1, le=199)  # the parser's own limit is 200
    max_items: int = Field(default=DEFAULT_LIMITS.max_items, ge=1)
    max_values: int = Field(default=DEFAULT_LIMITS.max_values, ge=1)
    max_findings: int = Field(default=DEFAULT_LIMITS.max_findings, ge=1)

    @property
    def limits(self) -> Limits:
        return Limits(**{limit.name: getattr(self, limit.name) for limit in fields(Limits)})


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"
