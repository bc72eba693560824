"""What the built-in matcher costs in time and memory.

    pip install -e '.[train]' && python eval/bench_matcher.py

Grading a new document of 20 threats against 12 known ones must take at most a fifteenth of scoring all 240
pairs with the same cross-encoder in PyTorch, and at most 6 times as long as embedding the threats one at a
time in 32 bits, which this downloads (90 MB). A process that has graded the largest documents, and has a
full cache of gold, must stay under 600 MB. Times are processor time, on one thread. Exits 1 over a budget.
"""

import json
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

import boilerplate
import tmgrade
from matcher_fit.labelled import bundled_in_all_voices, documents_of
from tmgrade.gold import Gold
from tmgrade.grading.matchers import model_dir
from tmgrade.grading.matching.known.files import fetch_matcher
from tmgrade.grading.matching.known.pinned import EMBEDDER, EMBEDDER_TOKENIZER

MOST_MEGABYTES, MOST_OF_ALL_PAIRS, MOST_OF_EMBEDDING = 600, 1 / 15, 6


def seconds(job, *arguments):
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def grade(document, gold):
    report = tmgrade.grade(document, gold, rubric="threats")
    assert report.valid, report.findings
    assert report.known_threats


def as_document(threats):
    rows = [{"title": each.title, "description": each.text, "element": each.element} for each in threats]
    return json.dumps({"threats": rows})


def written_about(gold):
    documents = (
        each for each in documents_of(gold.system_id) if each.voice in ("analyst", "tool", "developer")
    )
    return [threat for document in documents for threat in document.model.threats]


def with_twelve_known(gold, others):
    """Its own known threats, and then other systems'."""
    raw = [each for system in (gold, *others) for each in system.threats["threats"]][:12]
    return Gold(gold.inventory, None, {"threats": [each | {"id": f"k{n}"} for n, each in enumerate(raw)]})


def plain_embedder():
    import numpy as np
    from huggingface_hub import hf_hub_download

    from tmgrade.grading.matching.known.runtime import Tokens, session

    file = hf_hub_download(EMBEDDER.repository, "onnx/model.onnx", revision=EMBEDDER.revision)
    tokens, network = Tokens(EMBEDDER_TOKENIZER.path(model_dir())), session(Path(file).read_bytes())

    def embed(threats):
        for threat in threats:
            ids = np.array([[101, *tokens.of(threat.says), 102]])
            network.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})

    return embed


def pair_scorer():
    import torch

    from matcher_fit.network import Network
    from tmgrade.grading.matching.known.cross_encoder import BaseModel

    torch.set_num_threads(1)
    base = BaseModel(model_dir())
    network = Network(base, torch.float32)

    @torch.inference_mode()
    def score(threats, gold):
        for threat in threats:
            network(
                [base.ids(f"{each.title}. {each.description}", threat.says) for each in gold.known_threats]
            )

    return score


def speed():
    """The mean seconds to grade a document, to embed its threats, and to score all its pairs."""
    embed, score, systems, times = plain_embedder(), pair_scorer(), bundled_in_all_voices(), []
    for system in systems[::3]:
        gold = with_twelve_known(system, [each for each in systems if each is not system])
        other, *threats = written_about(gold)[:21]
        grade(as_document([other]), gold)  # embeds the gold
        embed([other])
        times.append(
            [
                seconds(grade, as_document(threats), gold),
                seconds(embed, threats),
                seconds(score, threats, gold),
            ]
        )
    return map(fmean, zip(*times, strict=True))


def extremes():
    """For each of the costliest jobs, its seconds and the peak megabytes of the process so far."""
    gold = max(bundled_in_all_voices(), key=lambda each: len(each.nodes))
    honest, chance = written_about(gold), random.Random(0)
    words = [word for threat in honest for word in threat.says.split()]
    loop = boilerplate.loop(boilerplate.WORDY, [each.name for each in gold.by_key.values()])
    endless = [{"description": " ".join(chance.choices(words, k=300))} for _ in range(5_000)]
    many = [{"id": f"k{n}", "description": " ".join(chance.choices(words, k=60))} for n in range(512)]
    spanish = [{"description": "Cualquiera puede leer los pedidos de otros clientes."}]
    jobs = {
        "The first document, which loads the models": (as_document(honest[:20]), gold),
        "The first in another language": (json.dumps({"threats": spanish}), gold),
        f"A loop of {len(loop)} wordy templates": (as_document(loop), gold),
        "5,000 different threats of 300 words": (json.dumps({"threats": endless}), gold),
        "The first document for 512 known threats": (
            as_document(honest[:20]),
            Gold(gold.inventory, None, {"threats": many}),
        ),
    }
    return {title: (seconds(grade, *job), _peak_megabytes()) for title, job in jobs.items()}


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    fetch_matcher(model_dir())
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        costs = apart.submit(extremes).result()
    for title, (taken, megabytes) in costs.items():
        print(f"{title}: {taken:.1f} s, and {megabytes:.0f} MB so far")
    grading, embedding, scoring = speed()
    print(f"20 new threats against 12 known: graded in {grading * 1e3:.0f} ms")
    print(f"That is {grading / embedding:.1f} times embedding them in 32 bits ({embedding * 1e3:.0f} ms),")
    print(f"and 1/{scoring / grading:.0f} of scoring all pairs in PyTorch ({scoring:.1f} s).")
    slow = grading > min(MOST_OF_EMBEDDING * embedding, MOST_OF_ALL_PAIRS * scoring)
    return int(slow or megabytes >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
