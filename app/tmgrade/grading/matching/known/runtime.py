"""Loading tokenizers and ONNX graphs, the same way for both models."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

Floats = NDArray[np.float32]


class Tokens:
    def __init__(self, file: Path) -> None:
        self._tokenizer = Tokenizer.from_str(file.read_text(encoding="utf-8")).compile()

    def of(self, text: str) -> list[int]:
        # Square brackets would let a text hold the models' own marks, such as [SEP].
        plain = text.replace("[", "(").replace("]", ")").encode(errors="ignore").decode()
        return self._tokenizer.encode(plain, add_special_tokens=False, padding=None, truncation=None).ids


def session(graph: bytes) -> onnxruntime.InferenceSession:
    """On one thread: more cores are used by more processes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Each session would otherwise keep the memory of the longest text that it has read.
    options.enable_cpu_mem_arena = False
    loaded = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    # It keeps the graph's bytes, 60 MB in all, only to fall back to a provider that we do not use.
    loaded._model_bytes = None
    return loaded
