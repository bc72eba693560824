"""The cross-encoder: it reads a known threat and a threat together, and says how the two relate.

It is mxbai-rerank-xsmall-v1 with our low-rank adapter added. The hub has no graph that takes an adapter, so
each layer's is built here from `layer.onnxtxt`.
"""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy.special import erf

from tmgrade.grading.matching.known.builtin import ADAPTER_FILE, LAYER_FILE
from tmgrade.grading.matching.known.pinned import CROSS_ENCODER, CROSS_ENCODER_TOKENIZER
from tmgrade.grading.matching.known.runtime import Floats, Tokens, session

# The threat states the known threat, names another flaw, only gives facts of the design, or denies it.
RELATIONS = ("states", "other", "fact", "denies")
LAYERS, HEADS = 12, 6
_START, _SEPARATOR = 1, 2
_MOST_KNOWN_TOKENS = 128
_LINEAR = {"mix": "attention.output.dense", "widen": "intermediate.dense", "narrow": "output.dense"}
_NORMS = {"middle": "attention.output.LayerNorm", "final": "output.LayerNorm"}
# With a 7th bit unused, sums cannot overflow on processors without VNNI.
_LARGEST_WEIGHT = 63


class BaseModel:
    """The public model's tokenizer and weights, as both training and grading read them."""

    def __init__(self, folder: Path | None) -> None:
        self._tokens = Tokens(CROSS_ENCODER_TOKENIZER.checked(folder))
        self._path = CROSS_ENCODER.checked(folder)
        self._file: Any = safe_open(self._path, "numpy")

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(name), np.float32)

    def release(self) -> None:
        """Map the file anew, so that the pages that have been read leave this process's memory."""
        self._file = safe_open(self._path, "numpy")

    def ids(self, known: str, threat: str) -> list[int]:
        known_ids = self._tokens.of(known)[:_MOST_KNOWN_TOKENS]
        return [_START, *known_ids, _SEPARATOR, *self._tokens.of(threat), _SEPARATOR]

    def vectors(self, ids: list[int]) -> Floats:
        """What the first layer is given. The table is two thirds of the model, so it stays on disk."""
        table = self._file.get_slice("deberta.embeddings.word_embeddings.weight")
        rows = np.array([table[n] for n in ids], np.float32)
        return self._normalised(rows, "deberta.embeddings.LayerNorm")

    def layer(self, number: int) -> dict[str, Floats]:
        """A layer's weights, under the names that `layer.onnxtxt` gives them."""
        at, weights = f"deberta.encoder.layer.{number}", {}
        for part in ("weight", "bias"):
            each = [self[f"{at}.attention.self.{name}_proj.{part}"] for name in ("query", "key", "value")]
            weights[f"project_{part}"] = np.concatenate(each)
            weights |= {f"{ours}_{part}": self[f"{at}.{theirs}.{part}"] for ours, theirs in _LINEAR.items()}
        for ours, theirs in _NORMS.items():
            weights |= {
                f"{ours}_gain": self[f"{at}.{theirs}.weight"],
                f"{ours}_bias": self[f"{at}.{theirs}.bias"],
            }
        distances = self._normalised(
            self["deberta.encoder.rel_embeddings.weight"], "deberta.encoder.LayerNorm"
        )
        projected = weights["project_weight"] @ distances.T + weights["project_bias"][:, None]
        queries, keys, _ = projected.reshape(3, HEADS, -1, len(distances))
        return weights | {"distance_queries": queries, "distance_keys": keys}

    def _normalised(self, rows: Floats, name: str) -> Floats:
        standard = (rows - rows.mean(-1, keepdims=True)) / np.sqrt(rows.var(-1, keepdims=True) + 1e-7)
        return np.asarray(standard * self[f"{name}.weight"] + self[f"{name}.bias"], np.float32)


def distance_rows(length: int) -> NDArray[np.int64]:
    """For each two tokens, the row of the model's table of distances. Those over 128 share rows."""
    distance = np.arange(length)[:, None] - np.arange(length)
    far = 128 + np.ceil(127 * np.log(np.maximum(abs(distance), 128) / 128) / np.log(511 / 128))
    return (
        (256 + np.where(abs(distance) > 128, np.sign(distance) * far, distance)).clip(0, 511).astype(np.int64)
    )


class CrossEncoder:
    def __init__(self, folder: Path | None, adapter_file: Path = ADAPTER_FILE) -> None:
        self._base = base = BaseModel(folder)
        adapter = {name: each.astype(np.float32) for name, each in load_file(adapter_file).items()}
        self._layers = [session(_graph(base.layer(n), adapter, f"layers.{n}")) for n in range(LAYERS)]
        self._pool = _adapted(base["pooler.dense.weight"], adapter, "pool"), base["pooler.dense.bias"]
        self._head = adapter["head.weight"], adapter["head.bias"]
        base.release()

    def read(self, known: str, threat: str) -> Floats:
        """The logit of each of `RELATIONS`."""
        ids = self._base.ids(known, threat)
        x, rows = self._base.vectors(ids), distance_rows(len(ids))
        first, last = rows.min(), rows.max() + 1
        feed = {"distances": np.tile(rows - first, (HEADS, 1, 1)), "first": first[None], "last": last[None]}
        for layer in self._layers:
            (x,) = layer.run(None, feed | {"x": x})
        pooled = self._pool[0] @ x[0] + self._pool[1]
        logits: Floats = self._head[0] @ (pooled * (1 + erf(pooled / 2**0.5)) / 2) + self._head[1]
        return logits


def _adapted(weight: Floats, adapter: Mapping[str, Floats], name: str) -> Floats:
    return weight + adapter[f"{name}.up"] @ adapter[f"{name}.down"] if f"{name}.up" in adapter else weight


def _graph(weights: Mapping[str, Floats], adapter: Mapping[str, Floats], layer: str) -> bytes:
    tensors: dict[str, np.ndarray] = dict(weights)
    for name in ("project", *_LINEAR):
        weight = _adapted(weights[f"{name}_weight"], adapter, f"{layer}.{name}").T
        scale = abs(weight).max(axis=0) / _LARGEST_WEIGHT
        tensors |= {f"{name}_weight": np.round(weight / scale).astype(np.int8), f"{name}_scale": scale}
    model = onnx.parser.parse_model(LAYER_FILE.read_text(encoding="utf-8"))
    model.graph.initializer.extend(onnx.numpy_helper.from_array(each, name) for name, each in tensors.items())
    return bytes(model.SerializeToString())


cross_encoder_in = lru_cache(maxsize=1)(CrossEncoder)
