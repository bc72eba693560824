"""The base of the shapes that users write."""

from pydantic import BaseModel, ConfigDict


class Input(BaseModel):
    """Something a user writes: an unknown key is a mistake, not an extension."""

    # Not deferred: Pydantic warns when FastAPI describes a request body that is not built yet.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
