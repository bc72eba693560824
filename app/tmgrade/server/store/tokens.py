"""Access tokens. Only the hash of a secret is stored."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, insert, select, text, update

from tmgrade.server.store.tables import now, tokens


@dataclass(frozen=True)
class Token:
    id: str
    secret_sha256: str
    name: str
    scopes: str
    reviewer_id: str | None
    created_at: datetime
    revoked_at: datetime | None = None
    # The one judge's name that it may write, if it is bound to one.
    judge: str | None = None


def lock(conn: Connection) -> None:
    """Make other writers of tokens wait for this transaction. SQLite's writers always do."""
    if conn.dialect.name == "postgresql":
        conn.execute(text("LOCK TABLE tokens IN EXCLUSIVE MODE"))


def add(conn: Connection, token: Token) -> None:
    conn.execute(insert(tokens), asdict(token))


def every(conn: Connection) -> list[Token]:
    return [Token(*row) for row in conn.execute(select(tokens).order_by(tokens.c.created_at))]


def revoke(conn: Connection, token: Token) -> None:
    conn.execute(update(tokens).where(tokens.c.id == token.id).values(revoked_at=now()))
