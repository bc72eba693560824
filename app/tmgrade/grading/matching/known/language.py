"""Telling English, which the models read, from other languages."""

from tmgrade.grading.matching.known.runtime import Tokens
from tmgrade.grading.matching.known.wording import words_of

_FAMILIAR_SHARE = 0.6
# How much likelier than English another language must be, as a logarithm. Terse jargon stays under it.
_CLEARLY = 18
_NO_LANGUAGE = "zxx"


def is_foreign(text: str, tokens: Tokens, names: frozenset[str]) -> bool:
    """Whether a text is in another language, leaving aside these words of its elements' names."""
    words = [word for word in words_of(text) if word.isalpha() and word not in names]
    familiar = sum(len(word) for word in words if word.isascii() and len(tokens.of(word)) == 1)
    # The embedder has most English words whole. That settles most texts, and saves loading 110 MB.
    # Words are weighed in bytes, since a Chinese character says as much as three letters.
    if familiar >= _FAMILIAR_SHARE * sum(len(word.encode()) for word in words):
        return False
    import py3langid

    (language, likeliest), *_ = ranking = py3langid.rank(" ".join(words))
    return language != _NO_LANGUAGE and bool(likeliest - dict(ranking)["en"] > _CLEARLY)
