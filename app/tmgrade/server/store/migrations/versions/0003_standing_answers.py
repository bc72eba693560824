"""An answer is marked once a later one replaces it, so that reading a review skips its history."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # Earlier answers start unmarked. They read the same, and the prediction's next answer marks them.
    op.add_column("answers", sa.Column("is_replaced", sa.Boolean, nullable=False, server_default=sa.false()))
    for owner in ("run", "prediction"):
        op.create_index(f"answers_by_{owner}", "answers", [f"{owner}_seq", "is_replaced"])
        op.drop_index(f"ix_answers_{owner}_seq")
