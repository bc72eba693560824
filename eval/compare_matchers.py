"""Try other designs for the matcher on the labelled set, each refitted and cross-validated.

    pip install safetensors && python eval/compare_matchers.py

It downloads three models (350 MB) and runs them in NumPy, which is slow.
"""

from functools import cache

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from threadpoolctl import threadpool_limits

from matcher_fit.fitting import RememberingEncoder, cases_of
from matcher_fit.labelled import FORMS, systems
from matcher_fit.scoring import cross_validated, rates
from tmgrade.core.text.escaping import markdown_table
from tmgrade.grading.matching.known.encoder import unit
from tmgrade.grading.matching.known.files import fetch_matcher
from tmgrade.grading.matching.known.wording import Wording

CLOSE = 0.45
COMPARED = list(FORMS)[:2]


class Bert:
    """The forward pass of a small BERT. All three models share the shipped model's vocabulary."""

    def __init__(self, repository):
        loaded = load_file(hf_hub_download(repository, "model.safetensors"))
        self.weights = {name.removeprefix("bert."): value for name, value in loaded.items()}
        self.depth = sum(name.endswith("query.bias") for name in loaded)

    def dense(self, x, name):
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]

    def __call__(self, tokens, kinds=0):
        looked_up = {"word": tokens, "position": np.arange(len(tokens)), "token_type": kinds}
        x = sum(self.weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in looked_up.items())
        x = self.norm(x, "embeddings")
        for layer in (f"encoder.layer.{n}" for n in range(self.depth)):
            query, key, value = (
                self.dense(x, f"{layer}.attention.self.{part}").reshape(-1, 12, 32).swapaxes(0, 1)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(1, 2) / 32**0.5
            attention = np.exp(scores - scores.max(-1, keepdims=True))
            mixed = (attention / attention.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(x.shape)
            x = self.norm(
                x + self.dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output"
            )
            wide = self.dense(x, f"{layer}.intermediate.dense")
            wide *= (1 + np.tanh(0.797885 * wide * (1 + 0.044715 * wide * wide))) / 2
            x = self.norm(x + self.dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        return x


class OtherEncoder(RememberingEncoder):
    def __init__(self, home, repository, prefix=()):
        super().__init__(home)
        self.bert, self.prefix = Bert(repository), [token for word in prefix for token in self.tokens(word)]

    def _run(self, tokens):
        vectors = self.bert(np.insert(tokens[0], 1, self.prefix))
        return np.delete(vectors, range(1, 1 + len(self.prefix)), axis=0)


def by_sentence(encoder):
    """Each sentence of both texts is embedded by itself."""

    @cache
    def sentences(wording):
        numbers = np.array(wording.sentence_numbers)
        parts = (np.array(wording.words)[numbers == n].tolist() for n in range(numbers[-1] + 1))
        return np.array([encoder.embed(part).whole for part in parts])

    def features(threat, known):
        likeness = sentences(threat) @ sentences(known).T
        best_to_whole = (sentences(threat) @ unit(sentences(known).sum(axis=0))).max()
        return [likeness.max(), likeness.max(axis=0).mean(), best_to_whole]

    return features


def by_cross_encoder(encoder):
    bert = Bert("cross-encoder/ms-marco-MiniLM-L6-v2")

    @cache
    def features(threat, known):
        query, passage = (
            [t for word in each.words for t in encoder.tokens(word)] for each in (known, threat)
        )
        kinds = [0] * (len(query) + 2) + [1] * (len(passage) + 1)
        first = bert([101, *query, 102, *passage, 102], kinds)[0]
        return bert.dense(np.tanh(bert.dense(first, "pooler.dense")), "classifier").tolist()

    return features


def with_more(cases, features):
    """The cases, with further features for the close pairs."""
    nothing = [0.0] * len(features(Wording.of("Any"), Wording.of("Any")))

    def widened(row, threat, known):
        close = row["cosine"] >= CLOSE
        more = features(threat, Wording.of(f"{known.title}\n{known.description}")) if close else nothing
        return row | {"close": float(close)} | {f"more {n}": value for n, value in enumerate(more)}

    def remeasured(each, gold):
        pairs = zip(each.features, gold.known_threats, strict=True)
        return each._replace(features=[widened(row, each.wording, known) for row, known in pairs])

    return [case._replace(measured=[remeasured(each, case.gold) for each in case.measured]) for case in cases]


def designs(home):
    def measured_by(encoder):
        return [case for system in systems() for case in cases_of(encoder, system, COMPARED)]

    encoder = RememberingEncoder(home)
    cases = measured_by(encoder)
    yield "all-MiniLM-L6-v2 in 8 bits, as shipped", cases
    yield "The same, and each sentence embedded apart", with_more(cases, by_sentence(encoder))
    yield "The same, and ms-marco-MiniLM-L6-v2 on close pairs", with_more(cases, by_cross_encoder(encoder))
    yield "all-MiniLM-L12-v2", measured_by(OtherEncoder(home, "sentence-transformers/all-MiniLM-L12-v2"))
    yield "e5-small-v2", measured_by(OtherEncoder(home, "intfloat/e5-small-v2", ["query", ":"]))


def main():
    print(markdown_table(["Design", *COMPARED], []))
    for title, cases in designs(fetch_matcher(None).home):
        cells = [cell for cell in cross_validated(cases) if not cell.document.scripted]
        right = (rates([cell for cell in cells if cell.form == form])[1] for form in COMPARED)
        print(f"| {title} | {' | '.join(right)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
