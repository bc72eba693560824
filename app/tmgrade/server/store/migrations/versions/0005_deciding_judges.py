"""A run's judge and fields, tokens that are bound to a judge, and design documents as part of gold."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

from tmgrade.gold.loading import task_text

revision = "0005"
down_revision = "0004"

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("runs", sa.Column("judge", sa.Text, nullable=False, server_default="matcher"))
    op.add_column("runs", sa.Column("fields_json", sa.Text, nullable=False, server_default="{}"))
    op.add_column("tokens", sa.Column("judge", sa.Text))
    op.create_index("predictions_by_submitter", "predictions", ["run_seq", "submitted_by"])
    # Both only summed up the verdicts. The new totals are counted once the tables are up to date.
    op.drop_table("verdict_totals")
    op.drop_column("verdicts", "found")
    op.create_table(
        "verdict_tallies",
        sa.Column("run_seq", Serial, sa.ForeignKey("runs.seq", ondelete="CASCADE"), primary_key=True),
        sa.Column("system_id", sa.Text, primary_key=True),
        sa.Column("tally", sa.LargeBinary, nullable=False),
    )
    _stamp_verdicts(op.get_bind())
    _pack_descriptions(op.get_bind())


def _stamp_verdicts(conn: sa.Connection) -> None:
    """Each verdict notes the threat ids that its judge read, so that a regrade cannot make it misname one."""
    judged = """SELECT p.seq, g.score FROM predictions p JOIN runs r ON r.seq = p.run_seq
        JOIN gradings g ON g.prediction_seq = p.seq AND g.generation = r.generation
        WHERE p.seq IN (SELECT prediction_seq FROM verdicts)"""
    read = sa.text("SELECT judge_seq, wording, body FROM verdicts WHERE prediction_seq = :seq")
    write = sa.text(
        "UPDATE verdicts SET body = :body "
        "WHERE prediction_seq = :seq AND judge_seq = :judge AND wording = :wording"
    )
    for seq, score in conn.execute(sa.text(judged)).all():
        ids = [id for id, *_ in json.loads(score)["threats"]]
        reading = hashlib.sha256(json.dumps(ids).encode()).hexdigest()[:16]
        for judge, wording, body in conn.execute(read, {"seq": seq}).all():
            stamped = json.dumps(json.loads(body) | {"reading": reading}).encode()
            conn.execute(write, {"seq": seq, "judge": judge, "wording": wording, "body": stamped})


def _pack_descriptions(conn: sa.Connection) -> None:
    """Uploaded gold takes in the design document that came with it. Runs keep the gold that they pinned."""
    described = """SELECT o.system_id, r.body, f.body FROM gold_overrides o
        JOIN reference_data r ON r.sha256 = o.gold_sha256
        JOIN task_files f ON f.system_id = o.system_id AND f.name = 'description.md'"""
    for system_id, packed, description in conn.execute(sa.text(described)).all():
        parts = [*[*json.loads(packed), None][:3], task_text(description)]
        body = json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()
        row = {"key": hashlib.sha256(body).hexdigest(), "body": body, "system": system_id}
        if parts[-1]:
            conn.execute(sa.text("INSERT INTO reference_data (sha256, body) VALUES (:key, :body)"), row)
            conn.execute(
                sa.text("UPDATE gold_overrides SET gold_sha256 = :key WHERE system_id = :system"), row
            )
