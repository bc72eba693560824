"""Training the cross-encoder's adapter."""

import random
from statistics import fmean

import torch
from safetensors.numpy import save_file
from torch.nn.functional import cross_entropy

from matcher_fit.examples import Examples
from matcher_fit.network import Network
from tmgrade.grading.matching.known.cross_encoder import RELATIONS, BaseModel
from tmgrade.grading.matching.known.embedder import embedder_in

EPOCHS, BATCH, LEARNING_RATE, WARM_UP = 4, 16, 1e-3, 0.02
_DROPPED_TOKENS = 0.05


def _thinned(ids, chance):
    """Without a few of its words, so that no pair is learnt by heart. The model's own marks are under 3."""
    return [token for token in ids if token < 3 or chance.random() > _DROPPED_TOKENS]


def _batches(base, systems, examples, chance):
    """Of pairs that are about as long as each other, so that little is padding."""
    pairs = [
        (_thinned(base.ids(known, threat), chance), RELATIONS.index(relation))
        for system in systems
        for known, threat, relation in examples.of(system)
    ]
    pairs.sort(key=lambda pair: len(pair[0]) + 6 * chance.random())
    batches = [pairs[n : n + BATCH] for n in range(0, len(pairs), BATCH)]
    return chance.sample(batches, len(batches))


def train_adapter(folder, systems, file):
    torch.manual_seed(0)
    chance, base = random.Random(0), BaseModel(folder)
    examples, network = Examples(embedder_in(folder), chance), Network(base, torch.bfloat16)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    for epoch in range(EPOCHS):
        batches, losses = _batches(base, systems, examples, chance), []
        for n, batch in enumerate(batches, 1):
            done = (epoch + n / len(batches)) / EPOCHS
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(done / WARM_UP, 1 - done)
            ids, relations = zip(*batch, strict=True)
            loss = cross_entropy(network(ids), torch.tensor(relations), label_smoothing=0.05)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            losses.append(loss.item())
            if n % 200 == 0:
                print(f"{done:.0%} done: loss {fmean(losses[-200:]):.3f}", flush=True)
    save_file({name: each.half().numpy() for name, each in network.state_dict().items()}, file)
