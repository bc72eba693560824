"""The model that the matcher's weights were fitted with, to the byte."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from tmgrade.core.errors import UnavailableError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


class DamagedModelError(UnavailableError):
    code = "model-damaged"


class PinnedFile(NamedTuple):
    name: str
    sha256: str

    def read(self, home: Path) -> bytes:
        """The bytes are checked and then used, so the file cannot change in between."""
        try:
            data = (home / self.name).read_bytes()
        except OSError as error:
            cause = f"cannot be read: {error.strerror}"
        else:
            if sha256(data).hexdigest() == self.sha256:
                return data
            cause = "is damaged or is another model's: its checksum is wrong"
        raise DamagedModelError(f"{home / self.name} {cause}. `tmgrade model fetch` replaces it.")

    def is_intact(self, home: Path) -> bool:
        try:
            self.read(home)
        except DamagedModelError:
            return False
        return True


TOKENIZER = PinnedFile("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0")
NETWORK = PinnedFile(
    "onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
)
FILES = (TOKENIZER, NETWORK)
