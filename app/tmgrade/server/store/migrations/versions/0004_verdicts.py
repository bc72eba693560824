"""Judges, their verdicts and totals, and the threats that reviewers add."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _required(name: str, kind: Any, *more: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=False, **options)


def _owner(name: str, target: str, **options: Any) -> sa.Column[Any]:
    return _required(name, Serial, sa.ForeignKey(target, ondelete="CASCADE"), **options)


def upgrade() -> None:
    op.create_table(
        "judges",
        sa.Column("seq", Serial, primary_key=True),
        _owner("run_seq", "runs.seq"),
        _required("name", sa.Text),
        _required("kind", sa.Text),
        sa.UniqueConstraint("run_seq", "name", name="one_judge_of_each_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "verdicts",
        _owner("prediction_seq", "predictions.seq", primary_key=True),
        _owner("judge_seq", "judges.seq", primary_key=True, index=True),
        sa.Column("wording", sa.Text, primary_key=True),
        _required("found", sa.Boolean),
        _required("body", sa.LargeBinary),
        _required("uploaded_by", sa.Text),
        _required("created_at", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "verdict_totals",
        _owner("judge_seq", "judges.seq", primary_key=True),
        sa.Column("system_id", sa.Text, primary_key=True),
        sa.Column("wording", sa.Text, primary_key=True),
        _required("judged", sa.Integer),
        _required("found", sa.Integer),
    )
    op.create_table(
        "missed_threats",
        sa.Column("seq", Serial, primary_key=True),
        _owner("run_seq", "runs.seq", index=True),
        _owner("prediction_seq", "predictions.seq"),
        _required("sha256", sa.Text),
        _required("body", sa.LargeBinary),
        _required("uploaded_by", sa.Text),
        sa.UniqueConstraint("prediction_seq", "sha256", name="one_of_each_missed_threat"),
        sqlite_autoincrement=True,
    )
