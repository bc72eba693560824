"""The cross-encoder in PyTorch, with a low-rank adapter to train.

It is `layer.onnxtxt` for batches. transformers needs an older tokenizers than tmgrade does, and is three
times as slow on a CPU, since it scores all 512 distances for every token.
"""

import torch
from torch import nn
from torch.nn.functional import gelu, layer_norm, linear

from tmgrade.grading.matching.known.cross_encoder import HEADS, LAYERS, RELATIONS, distance_rows

RANK = 24
FROZEN_LAYERS = 3


class Adapted(nn.Module):
    """A fixed linear layer, plus `up @ down` if it has a rank."""

    def __init__(self, weight, bias, rank):
        super().__init__()
        self.fixed, self.rank = (weight, bias), rank
        if rank:
            outputs, inputs = weight.shape
            self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
            self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, x):
        y = linear(x, *self.fixed)
        return y.addmm_(linear(x, self.down.to(x.dtype)), self.up.to(x.dtype).T) if self.rank else y


class Layer(nn.Module):
    def __init__(self, weights, rank):
        super().__init__()
        self.fixed = weights
        self.project, self.mix, self.widen, self.narrow = (
            Adapted(weights[f"{name}_weight"], weights[f"{name}_bias"], rank)
            for name in ("project", "mix", "widen", "narrow")
        )

    def forward(self, x, rows, mask):
        length, first, last = len(rows), rows.min(), rows.max() + 1
        query, key, value = self.project(x).view(-1, length, 3, HEADS, 64).permute(2, 3, 0, 1, 4).contiguous()

        def by_distance(words, table, rows):
            scores = (words.flatten(1, 2) @ self.fixed[table][..., first:last]).unflatten(1, (-1, length))
            return scores.gather(-1, (rows - first).expand(*scores.shape[:2], -1, -1))

        scores = query @ key.mT + by_distance(query, "distance_keys", rows)
        scores += by_distance(key, "distance_queries", rows.T).mT
        attention = torch.add(mask, scores, alpha=(3 * 64) ** -0.5).softmax(-1)
        x = self._normalised(x + self.mix((attention @ value).permute(1, 2, 0, 3).reshape(x.shape)), "middle")
        return self._normalised(x + self.narrow(gelu(self.widen(x))), "final")

    def _normalised(self, x, name):
        return layer_norm(x, x.shape[-1:], self.fixed[f"{name}_gain"], self.fixed[f"{name}_bias"], 1e-7)


class Network(nn.Module):
    def __init__(self, base, dtype):
        super().__init__()
        self.base, self.dtype = base, dtype
        self.layers = nn.ModuleList(
            Layer(
                {name: self._tensor(each) for name, each in base.layer(n).items()},
                RANK * (n >= FROZEN_LAYERS),
            )
            for n in range(LAYERS)
        )
        self.pool = Adapted(
            *(self._tensor(base[f"pooler.dense.{part}"]) for part in ("weight", "bias")), RANK
        )
        # `states` starts as the base model's score of relevance.
        self.head = nn.Linear(384, len(RELATIONS))
        for part, parameter in self.head.named_parameters():
            parameter.data.zero_()[:1] = torch.from_numpy(base[f"classifier.{part}"])

    def _tensor(self, array):
        return torch.from_numpy(array).to(self.dtype)

    def forward(self, batch):
        """The logits of each list of token ids."""
        # Few different shapes keep PyTorch's cache of kernels warm.
        length = -(-max(map(len, batch)) // 4) * 4
        ids = [token for each in batch for token in each + [0] * (length - len(each))]
        mask = torch.tensor(ids).eq(0).view(-1, 1, length).to(self.dtype) * -1e4
        x, rows = self._tensor(self.base.vectors(ids)), torch.from_numpy(distance_rows(length))
        for layer in self.layers:
            x = layer(x, rows, mask)
        return self.head(gelu(self.pool(x[::length])).float())
