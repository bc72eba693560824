"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def required(name: str, kind: Any, *more: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=False, **options)


def of_run(**options: Any) -> sa.Column[Any]:
    return required("run_seq", SERIAL, sa.ForeignKey("runs.seq", ondelete="CASCADE"), **options)


def of_prediction(**options: Any) -> sa.Column[Any]:
    return required("prediction_seq", SERIAL, sa.ForeignKey("predictions.seq", ondelete="CASCADE"), **options)


def upgrade() -> None:
    op.create_table(
        "reference_data", required("sha256", sa.Text, primary_key=True), required("body", sa.LargeBinary)
    )
    op.create_table(
        "gold_overrides",
        required("system_id", sa.Text, primary_key=True),
        sa.Column("gold_sha256", sa.Text, sa.ForeignKey("reference_data.sha256")),
        required("updated_at", MOMENT),
    )
    op.create_table(
        "runs",
        required("seq", SERIAL, primary_key=True),
        required("name", sa.Text, unique=True),
        required("declared", sa.Boolean),
        required("sealed", sa.Boolean),
        required("formats", sa.Text),
        required("trials", sa.Integer),
        required("missing", sa.BigInteger),
        required("metadata_json", sa.Text),
        required("catalog_sha256", sa.Text, sa.ForeignKey("reference_data.sha256")),
        required("scoring_version", sa.Integer),
        required("generation", sa.Text),
        required("tag", sa.Text),
        required("created_at", MOMENT),
        required("updated_at", MOMENT),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "run_labels",
        of_run(primary_key=True),
        required("key_json", sa.Text, primary_key=True),
        required("value_json", sa.Text),
    )
    op.create_table(
        "run_systems",
        of_run(primary_key=True),
        required("system_id", sa.Text, primary_key=True),
        required("gold_sha256", sa.Text, sa.ForeignKey("reference_data.sha256")),
        required("tally", sa.LargeBinary),
    )
    op.create_table(
        "predictions",
        required("seq", SERIAL, primary_key=True),
        required("id", sa.Text, unique=True),
        of_run(),
        required("system_id", sa.Text),
        required("trial", sa.Integer),
        required("format", sa.Text),
        required("revision", sa.Integer),
        required("is_current", sa.Boolean),
        required("document_sha256", sa.Text),
        required("submitted_by", sa.Text),
        required("tag", sa.Text),
        required("created_at", MOMENT),
        sa.UniqueConstraint(
            "run_seq", "system_id", "trial", "format", "revision", name="one_of_each_revision"
        ),
        sa.Index("predictions_by_run", "run_seq", "seq"),
        sqlite_autoincrement=True,
    )
    op.create_table("documents", of_prediction(primary_key=True), required("body", sa.LargeBinary))
    op.create_table(
        "gradings",
        of_prediction(primary_key=True),
        required("generation", sa.Text, primary_key=True),
        required("score", sa.LargeBinary),
        required("report", sa.LargeBinary),
    )
    op.create_table(
        "past_generations",
        of_run(primary_key=True),
        required("generation", sa.Text, primary_key=True),
        required("replaced_at", MOMENT),
        required("report", sa.LargeBinary),
    )
    op.create_table(
        "answers",
        required("seq", SERIAL, primary_key=True),
        of_run(index=True),
        of_prediction(index=True),
        required("body", sa.LargeBinary),
        required("uploaded_by", sa.Text),
        required("created_at", MOMENT),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        required("id", sa.Text, primary_key=True),
        required("secret_sha256", sa.Text, unique=True),
        required("name", sa.Text),
        required("scopes", sa.Text),
        sa.Column("reviewer_id", sa.Text),
        required("created_at", MOMENT),
        sa.Column("revoked_at", MOMENT),
    )
