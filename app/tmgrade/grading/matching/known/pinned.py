"""The files of the two public models that the matcher was trained over, to the byte."""

from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from tmgrade.core.errors import UnavailableError


class DamagedModelError(UnavailableError):
    code = "model-damaged"


class PinnedFile(NamedTuple):
    repository: str
    revision: str
    name: str
    sha256: str

    def home(self, folder: Path | None) -> Path:
        """The folder of its repository: inside `folder`, or with none in the Hugging Face cache."""
        if folder:
            return folder.expanduser().absolute() / self.repository.partition("/")[2]
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}", "snapshots", self.revision)

    def path(self, folder: Path | None) -> Path:
        return self.home(folder) / self.name

    def checked(self, folder: Path | None) -> Path:
        """Its path, if the right bytes are there."""
        path = self.path(folder)
        try:
            with path.open("rb") as file:
                if file_digest(file, "sha256").hexdigest() == self.sha256:
                    return path
            cause = "is damaged or is another model's: its checksum is wrong"
        except OSError as error:
            cause = f"cannot be read: {error.strerror}"
        raise DamagedModelError(f"{path} {cause}. `tmgrade model fetch` replaces it.")

    def is_intact(self, folder: Path | None) -> bool:
        try:
            self.checked(folder)
        except DamagedModelError:
            return False
        return True


_EMBEDDER = ("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
_CROSS_ENCODER = ("mixedbread-ai/mxbai-rerank-xsmall-v1", "b5c6e9da73abc3711f593f705371cdbe9e0fe422")

EMBEDDER_TOKENIZER = PinnedFile(
    *_EMBEDDER, "tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
)
EMBEDDER = PinnedFile(
    *_EMBEDDER,
    "onnx/model_quantized.onnx",
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
CROSS_ENCODER_TOKENIZER = PinnedFile(
    *_CROSS_ENCODER, "tokenizer.json", "305674b4d785287feecfb5f73f24aa75e9b57c87c579cfe24fbd207987d4b4c4"
)
CROSS_ENCODER = PinnedFile(
    *_CROSS_ENCODER, "model.safetensors", "a29bc212faf59c136ad0fd5712ecd2346e7b32c44a25b690625bc9ecebb14b8f"
)
FILES = (EMBEDDER_TOKENIZER, EMBEDDER, CROSS_ENCODER_TOKENIZER, CROSS_ENCODER)
