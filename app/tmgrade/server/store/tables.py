"""The tables as they stand today. Only migrations create or change them.

Whatever holds users' text is stored as bytes or escaped JSON, since PostgreSQL refuses NUL in text.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.dialects import postgresql, sqlite

Serial = BigInteger().with_variant(Integer(), "sqlite")


class Moment(TypeDecorator[datetime]):
    """A time in UTC, on databases with and without time zones."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def now() -> datetime:
    return datetime.now(UTC)


def upsert(conn: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that can take an ON CONFLICT clause."""
    return postgresql.insert(table) if conn.dialect.name == "postgresql" else sqlite.insert(table)


def _required(name: str, kind: Any, *more: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, *more, nullable=False, **options)


def _owner(name: str, target: str, **options: Any) -> Column[Any]:
    return _required(name, Serial, ForeignKey(target, ondelete="CASCADE"), **options)


metadata = MetaData()

# Gold systems and catalogs, by the hash of their content, so that a run can pin them.
# For gold, that is its `key`, which covers its known threats and design document too.
references = Table(
    "reference_data",
    metadata,
    Column("sha256", Text, primary_key=True),
    _required("body", LargeBinary),
)

# Uploads, which override the gold folder. A null hash retires the system.
gold_overrides = Table(
    "gold_overrides",
    metadata,
    Column("system_id", Text, primary_key=True),
    Column("gold_sha256", Text, ForeignKey("reference_data.sha256")),
    _required("updated_at", Moment),
    # Null unless the system is retired.
    Column("was_private", Boolean),
)

# The description and diagrams that came with an upload.
task_files = Table(
    "task_files",
    metadata,
    Column("system_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    _required("body", LargeBinary),
)

runs = Table(
    "runs",
    metadata,
    Column("seq", Serial, primary_key=True),
    _required("name", Text, unique=True),
    _required("declared", Boolean),
    _required("sealed", Boolean),
    _required("formats", Text),
    _required("trials", Integer),
    _required("missing", BigInteger),
    _required("metadata_json", Text),
    _required("catalog_sha256", Text, ForeignKey("reference_data.sha256")),
    _required("scoring_version", Integer),
    # Names the gradings that count. A regrade writes new ones aside, then changes this.
    _required("generation", Text),
    # Random, and new after every change: a counter would repeat itself after a restore from backup.
    _required("tag", Text),
    _required("created_at", Moment),
    _required("updated_at", Moment),
    _required("rubric", Text),
    _required("matcher", Text),
    # The metrics that existed when it was graded. Any other is not measured, which is not 0.
    _required("metrics", Text),
    _required("narrowings_json", Text),
    # Null while nobody has, and once more than one caller has.
    Column("declared_by", Text),
    _required("judge", Text),
    _required("fields_json", Text),
    sqlite_autoincrement=True,
)

run_labels = Table(
    "run_labels",
    metadata,
    _owner("run_seq", "runs.seq", primary_key=True),
    Column("key_json", Text, primary_key=True),
    _required("value_json", Text),
)

run_systems = Table(
    "run_systems",
    metadata,
    _owner("run_seq", "runs.seq", primary_key=True),
    Column("system_id", Text, primary_key=True),
    _required("gold_sha256", Text, ForeignKey("reference_data.sha256")),
    _required("tally", LargeBinary),
)

predictions = Table(
    "predictions",
    metadata,
    Column("seq", Serial, primary_key=True),
    _required("id", Text, unique=True),
    _owner("run_seq", "runs.seq"),
    _required("system_id", Text),
    _required("trial", Integer),
    _required("format", Text),
    _required("revision", Integer),
    _required("is_current", Boolean),
    _required("document_sha256", Text),
    _required("submitted_by", Text),
    _required("tag", Text),
    _required("created_at", Moment),
    UniqueConstraint("run_seq", "system_id", "trial", "format", "revision", name="one_of_each_revision"),
    Index("predictions_by_run", "run_seq", "seq"),
    Index("predictions_by_document", "run_seq", "document_sha256"),
    Index("predictions_by_submitter", "run_seq", "submitted_by"),
    sqlite_autoincrement=True,
)

# The bytes as sent, compressed with Zstandard.
documents = Table(
    "documents",
    metadata,
    _owner("prediction_seq", "predictions.seq", primary_key=True),
    _required("body", LargeBinary),
)

gradings = Table(
    "gradings",
    metadata,
    _owner("prediction_seq", "predictions.seq", primary_key=True),
    Column("generation", Text, primary_key=True),
    _required("score", LargeBinary),
    _required("report", LargeBinary),
)

# Each generation that a regrade replaced, with the run's report as it last stood.
past_generations = Table(
    "past_generations",
    metadata,
    _owner("run_seq", "runs.seq", primary_key=True),
    Column("generation", Text, primary_key=True),
    _required("replaced_at", Moment),
    _required("report", LargeBinary),
)

# The latest answer to a question stands. The others are its history, and are never deleted.
answers = Table(
    "answers",
    metadata,
    Column("seq", Serial, primary_key=True),
    _owner("run_seq", "runs.seq"),
    _owner("prediction_seq", "predictions.seq"),
    _required("body", LargeBinary),
    _required("uploaded_by", Text),
    _required("created_at", Moment),
    _required("is_replaced", Boolean),
    Index("answers_by_run", "run_seq", "is_replaced"),
    Index("answers_by_prediction", "prediction_seq", "is_replaced"),
    sqlite_autoincrement=True,
)

judges = Table(
    "judges",
    metadata,
    Column("seq", Serial, primary_key=True),
    _owner("run_seq", "runs.seq"),
    _required("name", Text),
    _required("kind", Text),
    UniqueConstraint("run_seq", "name", name="one_judge_of_each_name"),
    sqlite_autoincrement=True,
)

# A judge's latest answer to each question. `wording` is the question's key: for a verdict the hash of the
# known threat's id and words, and for a standing that of the threat's id and the task.
verdicts = Table(
    "verdicts",
    metadata,
    _owner("prediction_seq", "predictions.seq", primary_key=True),
    _owner("judge_seq", "judges.seq", primary_key=True, index=True),
    Column("wording", Text, primary_key=True),
    _required("body", LargeBinary),
    _required("uploaded_by", Text),
    _required("created_at", Moment),
)

# The same, summed over a system's current predictions. It can always be worked out again.
verdict_tallies = Table(
    "verdict_tallies",
    metadata,
    _owner("run_seq", "runs.seq", primary_key=True),
    Column("system_id", Text, primary_key=True),
    _required("tally", LargeBinary),
)

missed_threats = Table(
    "missed_threats",
    metadata,
    Column("seq", Serial, primary_key=True),
    _owner("run_seq", "runs.seq", index=True),
    _owner("prediction_seq", "predictions.seq"),
    # Of the reviewer and the description.
    _required("sha256", Text),
    _required("body", LargeBinary),
    _required("uploaded_by", Text),
    UniqueConstraint("prediction_seq", "sha256", name="one_of_each_missed_threat"),
    sqlite_autoincrement=True,
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    _required("secret_sha256", Text, unique=True),
    _required("name", Text),
    _required("scopes", Text),
    Column("reviewer_id", Text),
    _required("created_at", Moment),
    Column("revoked_at", Moment),
    Column("judge", Text),
)
