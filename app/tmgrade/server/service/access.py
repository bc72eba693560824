"""Who is calling, and what they may do."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

from sqlalchemy import Connection

from tmgrade.core.errors import ForbiddenError, NotFoundError, TmgradeError, UnauthorizedError
from tmgrade.core.text.phrasing import quote
from tmgrade.review.model import reviewer_fault, reviewer_key
from tmgrade.runs.verdicts.checking import enrolled_name
from tmgrade.server.service.core import Service
from tmgrade.server.store import tokens
from tmgrade.server.store.database import Database
from tmgrade.server.store.tables import now

Scope = Literal["read", "submit", "review", "judge", "admin"]
SCOPES: tuple[Scope, ...] = get_args(Scope)


@dataclass(frozen=True)
class Caller:
    name: str
    scopes: frozenset[str]
    reviewer_id: str | None = None
    # The one judge's name that its token may write, if it is bound to one.
    judge: str | None = None

    def may(self, *scopes: str) -> bool:
        """Whether the caller has any of these scopes. `admin` has all."""
        return not self.scopes.isdisjoint(("admin", *scopes))

    @property
    def sees_answers(self) -> bool:
        """Whether the caller may learn what private gold holds."""
        return self.may("read")

    def require(self, *scopes: str) -> None:
        if not self.may(*scopes):
            raise ForbiddenError(
                f"This needs a token with the scope {' or '.join(scopes)}.", code="scope-required"
            )

    def require_reviewer(self, reviewer_id: str) -> None:
        """Refuse a caller who may not write under this reviewer id. A review token has only its own."""
        self.require("review")
        if not self.may("admin") and reviewer_key(reviewer_id) != reviewer_key(self.reviewer_id or ""):
            raise ForbiddenError(
                f"This token reviews as {quote(self.reviewer_id or '')}, not as {quote(reviewer_id)}.",
                code="wrong-reviewer",
            )


# Whoever reaches a service that is open.
LOCAL = Caller("local", frozenset(["admin"]))


async def is_open(service: Service) -> bool:
    return not (service.needs_tokens or await service.quick_reads.any_token())


async def identify(service: Service, secret: str | None) -> Caller:
    if secret and (row := await service.quick_reads.token(_digest(secret))):
        name, scopes, reviewer_id, judge = row
        return Caller(name, frozenset(scopes.split()), reviewer_id, judge)
    if await is_open(service):
        return LOCAL
    if secret:
        raise UnauthorizedError("The token is unknown or revoked.", code="invalid-token")
    raise UnauthorizedError("This needs a token, sent as `Authorization: Bearer <token>`.")


def require_judge(conn: Connection, caller: Caller, judge: str) -> None:
    """Refuse a caller who may not write under this judge's name.

    A bound token writes only its own name. No unbound token may write a name that was ever bound.
    """
    caller.require("judge")
    if caller.may("admin") or reviewer_key(judge) == reviewer_key(caller.judge or ""):
        return
    if caller.judge:
        raise ForbiddenError(
            f"This token judges as {quote(caller.judge)}, not as {quote(judge)}.", code="wrong-judge"
        )
    if any(each.judge and reviewer_key(each.judge) == reviewer_key(judge) for each in tokens.every(conn)):
        raise ForbiddenError(
            f"Only a token that is bound to {quote(judge)} may judge as that.", code="wrong-judge"
        )


def create_token(
    db: Database, name: str, scopes: Collection[str], reviewer_id: str | None = None, judge: str | None = None
) -> str:
    """Make a token and return its secret, which is never seen again."""
    if not scopes or not set(scopes) <= set(SCOPES):
        raise TmgradeError(f"A token's scopes are one or more of {', '.join(SCOPES)}.")
    if "review" in scopes and (fault := reviewer_fault(reviewer_id or "")):
        raise TmgradeError(f"A review token needs a reviewer id to write under. {fault}")
    if reviewer_id and "review" not in scopes:
        raise TmgradeError("Only a token with the review scope has a reviewer id.")
    if judge is not None and "judge" not in scopes:
        raise TmgradeError("Only a token with the judge scope is bound to a judge.")
    if name == LOCAL.name:
        raise TmgradeError(f"The name {name} stands for callers of an open service. Choose another.")
    if not (name.strip() and len(name) <= 100 and (name + (reviewer_id or "")).isprintable()):
        raise TmgradeError("A token's name is 1 to 100 printable characters.")
    bound = None if judge is None else enrolled_name(judge, "model", {})
    with db.write() as conn:
        tokens.lock(conn)
        if any(token.name == name and not token.revoked_at for token in tokens.every(conn)):
            raise TmgradeError(f"A token named {quote(name)} is in use. Revoke it, or choose another name.")
        return _mint(conn, name, scopes, reviewer_id and reviewer_id.strip(), bound)


def list_tokens(db: Database) -> list[tokens.Token]:
    with db.read() as conn:
        return tokens.every(conn)


def revoke_token(db: Database, id_or_name: str) -> None:
    with db.write() as conn:
        live = [
            each for each in tokens.every(conn) if id_or_name in (each.id, each.name) and not each.revoked_at
        ]
        if not live:
            raise NotFoundError(f"No token in use has the id or name {quote(id_or_name)}.")
        tokens.revoke(conn, live[0])


def first_token(db: Database, *, is_needed: bool) -> str | None:
    """The secret of a new admin token, if none is in use and one `is_needed` or was ever made.

    It also closes every other replica on this database, whatever that one's address and gold folder.
    """
    with db.write() as conn:
        tokens.lock(conn)
        made = tokens.every(conn)
        if any(not token.revoked_at for token in made) or not (is_needed or made):
            return None
        return _mint(conn, "admin", ["admin"], None, None)


def _mint(
    conn: Connection, name: str, scopes: Collection[str], reviewer_id: str | None, judge: str | None
) -> str:
    secret = f"tmg_{secrets.token_urlsafe(32)}"
    granted = " ".join(scope for scope in SCOPES if scope in scopes)
    tokens.add(
        conn,
        tokens.Token(
            f"t_{secrets.token_hex(4)}", _digest(secret), name, granted, reviewer_id, now(), judge=judge
        ),
    )
    return secret


def _digest(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
