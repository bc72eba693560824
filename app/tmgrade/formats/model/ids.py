"""The ids under which reviewers and judges speak of threats."""

from collections.abc import Sequence

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import snippet


def unique_ids(written: Sequence[str], keys: Sequence[str], numbered: str) -> list[str]:
    """The ids as written, with `numbered` and its place for any that is missing, repeated or unfit.

    `keys` are the written ids, normalised.
    """
    ids, taken, seen = [], set(keys), {""}
    for number, (text, key) in enumerate(zip(written, keys, strict=True), 1):
        name = text.strip()
        if key in seen or snippet(name) != name or not name.isprintable():
            name = f"{numbered}{number}"
            while normalise(name) in taken:
                name += "x"
        seen.add(key)
        ids.append(name)
    return ids


def own_or_numbered(written: Sequence[str]) -> list[str]:
    """A document's own ids where each threat has one that no other has, else T1, T2 and so on."""
    keys = [normalise(text) for text in written]
    own = unique_ids(written, keys, "T")
    are_own = own == [text.strip() for text in written]
    return own if are_own else [f"T{number}" for number in range(1, len(written) + 1)]
