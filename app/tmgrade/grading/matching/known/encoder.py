"""Text as vectors: one for the whole, and one for each word in its context."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tmgrade.grading.matching.known.pinned import NETWORK, TOKENIZER

Floats = NDArray[np.float32]

WIDTH = 384
MOST_TOKENS = 320
_START, _END = 101, 102


class Embedding(NamedTuple):
    """`whole` has length 1. `words` has a row for each word that fitted in `MOST_TOKENS`."""

    whole: Floats
    words: Floats


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-9)
    return scaled


class Encoder:
    def __init__(self, home: Path) -> None:
        self._tokenizer = Tokenizer.from_str(TOKENIZER.read(home).decode()).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(NETWORK.read(home), options, ["CPUExecutionProvider"])
        self.tokens = lru_cache(maxsize=20_000)(self._tokens)

    def _tokens(self, word: str) -> list[int]:
        return self._tokenizer.encode(word, add_special_tokens=False, padding=None, truncation=None).ids

    def embed(self, words: Sequence[str]) -> Embedding:
        """One text at a time: 8-bit arithmetic is scaled by the batch, so a batch would change the result."""
        tokens, starts = [_START], []
        for word in words:
            pieces = self.tokens(word) or self.tokens("?")
            if len(tokens) + len(pieces) >= MOST_TOKENS:
                break
            starts.append(len(tokens))
            tokens += pieces
        vectors = self._run(np.array([[*tokens, _END]], dtype=np.int64))
        return Embedding(unit(vectors.sum(axis=0)), np.add.reduceat(vectors[:-1], np.array(starts, int)))

    def _run(self, tokens: NDArray[np.int64]) -> Floats:
        feed = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": tokens * 0}
        vectors: Floats = self._session.run(None, feed)[0][0]
        return vectors
