"""A run pins its rubric, matcher and metrics, and remembers who declared it and how it was narrowed.

Uploaded gold keeps its own description and diagrams.
"""

import json

import sqlalchemy as sa
from alembic import op

from tmgrade.server.store.labels import label_rows

revision = "0002"
down_revision = "0001"

# What every run of the format before was graded with.
FIRST_METRICS = (
    "aligned_inventory_jaccard,aligned_referent_jaccard,contract_precision,contract_recall,"
    "crossing_direct_fraction,crossing_fraction,flow_wiring_f1,inventory_jaccard,inventory_macro_f1,"
    "phantom_b_fraction,referent_jaccard,typed_stride_fraction,unpadded_fraction,valid_rate"
)


def upgrade() -> None:
    added = {"rubric": "full", "matcher": "unavailable", "metrics": FIRST_METRICS, "narrowings_json": "[]"}
    for name, value in added.items():
        op.add_column("runs", sa.Column(name, sa.Text, nullable=False, server_default=value))
    op.add_column("runs", sa.Column("declared_by", sa.Text))
    op.add_column("gold_overrides", sa.Column("was_private", sa.Boolean))
    op.create_index("predictions_by_document", "predictions", ["run_seq", "document_sha256"])
    op.create_table(
        "task_files",
        sa.Column("system_id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )

    conn = op.get_bind()
    labels = sa.table("run_labels", *map(sa.column, ("run_seq", "key_json", "value_json")))
    conn.execute(sa.delete(labels))
    for seq, metadata in conn.execute(sa.text("SELECT seq, metadata_json FROM runs")).all():
        if rows := label_rows(seq, json.loads(metadata)):
            conn.execute(sa.insert(labels), rows)
    # Reports gain keys, so a dashboard's ETag from before must not be told "not modified".
    for table in ("runs", "predictions"):
        op.execute(f"UPDATE {table} SET tag = tag || 'b'")
