"""What the built-in matcher costs in time and memory.

    python eval/bench_matcher.py

Grading a new document of 20 threats must cost no more than embedding those threats, one at a time, with the
same model in 32 bits, which this downloads (90 MB). A process that has graded the largest documents, and has
a full cache of gold, must stay under 400 MB. Times are processor time. Exits 1 over a budget.
"""

import json
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import boilerplate
import tmgrade
from matcher_fit.labelled import bundled_in_all_voices, documents_of
from tmgrade.gold import Gold
from tmgrade.grading.matchers import model_dir
from tmgrade.grading.matching.known.files import fetch_matcher
from tmgrade.grading.matching.known.pinned import REPOSITORY, REVISION

MOST_MEGABYTES = 400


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


def plain_embedder():
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    words, network = (
        hf_hub_download(REPOSITORY, name, revision=REVISION) for name in ("tokenizer.json", "onnx/model.onnx")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    tokenizer, session = Tokenizer.from_file(words).compile(), onnxruntime.InferenceSession(network, options)

    def embed(threats):
        for threat in threats:
            ids = np.array([tokenizer.encode(threat.says, padding=None).ids])
            session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})

    return embed


def speed():
    """The mean seconds to grade a document, and to embed its threats."""
    embed, systems = plain_embedder(), bundled_in_all_voices()
    grading = embedding = 0
    for gold in systems:
        other, *threats = written_about(gold)[:21]
        grade(as_document([other]), gold)  # embeds the gold
        embed([other])
        grading += seconds(grade, as_document(threats), gold)
        embedding += seconds(embed, threats)
    return grading / len(systems), embedding / len(systems)


def extremes():
    """For each of the costliest jobs, its seconds and the peak megabytes of the process so far."""
    gold = max(bundled_in_all_voices(), key=lambda each: len(each.nodes))
    honest, chance = written_about(gold), random.Random(0)
    words = [word for threat in honest for word in threat.says.split()]
    loop = boilerplate.loop(boilerplate.WORDY, [each.name for each in gold.by_key.values()])
    endless = [{"description": " ".join(chance.choices(words, k=300))} for _ in range(5_000)]
    many = [{"id": f"k{n}", "description": " ".join(chance.choices(words, k=60))} for n in range(1_024)]
    jobs = {
        "The first document, which loads the model": (as_document(honest[:20]), gold),
        f"A loop of {len(loop)} wordy templates": (as_document(loop), gold),
        "5,000 different threats of 300 words": (json.dumps({"threats": endless}), gold),
        "The first document for 1,024 known threats": (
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
    grading, embedding = speed()
    print(
        f"20 new threats: graded in {grading * 1e3:.0f} ms, embedded in 32 bits in {embedding * 1e3:.0f} ms"
    )
    print(f"Ratio: {grading / embedding:.2f}")
    return int(grading > embedding or megabytes >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
