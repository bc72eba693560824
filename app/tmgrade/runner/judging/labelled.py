"""A labelled set: documents, and which of their threats state which known threats.

documents/<system>/<name>.json   a threat model
labels/<labelling>/<system>.json   {name: {known id: {"states": [1], "doubtful": [4]}}}, counting from 1
standings/<system>.json   {name: {"contradicted": [2], "invented": [3], "doubtful": [5]}}; the rest hold
gold/<system>/   its gold, unless it is a bundled system
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, PositiveInt

from tmgrade.core.bundled import GOLD_DIR
from tmgrade.core.errors import TmgradeError
from tmgrade.core.jsonio.validation import read_shaped
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.core.vocabulary import ThreatSeverity
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.gold import Gold, load_gold
from tmgrade.reports.inputs import Input
from tmgrade.reports.judges import StandingKind

# The place of a threat, from 0, and the id of a known threat.
Pairs = frozenset[tuple[int, str]]

# Only a checkout has it.
OWN_SET = GOLD_DIR.parent / "eval" / "labelled"


class _Label(Input):
    states: list[PositiveInt] = []  # noqa: RUF012
    doubtful: list[PositiveInt] = []  # noqa: RUF012


class _Standings(Input):
    contradicted: list[PositiveInt] = []  # noqa: RUF012
    invented: list[PositiveInt] = []  # noqa: RUF012
    doubtful: list[PositiveInt] = []  # noqa: RUF012


class _Written(BaseModel):
    description: str
    title: str = ""
    mitigation: str = ""
    element: str = ""
    severity: ThreatSeverity | None = None
    stride: str = ""
    decoy: str | None = None

    def threat(self, id: str) -> Threat:
        letter = self.stride[:1].upper()
        return Threat(
            id, self.title, self.description, self.mitigation, self.severity, letter, element=self.element
        )


class _DocumentFile(BaseModel):
    threats: list[_Written]


class LabelledDocument(NamedTuple):
    """A threat model with its labels, as pairs of a threat and a known threat.

    `stated` has the pairs that every labelling gives, and `unsure` any other that one names.
    """

    system: str
    voice: str
    model: ThreatModel
    stated: Pairs = frozenset()
    unsure: Pairs = frozenset()
    # The places of the threats that their writer meant as denials.
    denials: frozenset[int] = frozenset()
    scripted: bool = False

    def truth(self, known_id: str) -> bool | None:
        """Whether the document states this known threat. None where the labellings differ or doubt."""
        if any(known == known_id for _, known in self.stated):
            return True
        return None if any(known == known_id for _, known in self.unsure) else False


@dataclass(frozen=True)
class LabelledSet:
    folder: Path

    def systems(self) -> list[str]:
        if not (found := sorted({file.stem for file in self.folder.glob("labels/*/[!.]*.json")})):
            raise TmgradeError(
                f"{self.folder} is no labelled set. Expected labels/<labelling>/<system>.json."
            )
        return found

    def gold_of(self, system: str) -> Gold:
        own = self.folder / "gold" / system
        return load_gold(own if own.is_dir() or not (GOLD_DIR / system).is_dir() else GOLD_DIR / system)

    def standings_of(self, document: LabelledDocument) -> Mapping[str, StandingKind]:
        """By threat id, the standings that are certain. Empty for a document that has no such labels."""
        file = self.folder / "standings" / f"{document.system}.json"
        label = read_shaped(file, dict[str, _Standings]).get(document.voice) if file.is_file() else None
        if label is None:
            return {}
        named, threats = label.contradicted + label.invented + label.doubtful, document.model.threats
        if (last := max([0, *named])) > len(threats):
            raise TmgradeError(f"{file}: {quote(document.voice)} has no threat {last}.")
        if len(set(named)) < len(named):
            raise TmgradeError(f"{file}: {quote(document.voice)} gives a threat two standings.")
        return {
            threat.id: "contradicted" if n in label.contradicted else "invented" if n in named else "holds"
            for n, threat in enumerate(threats, 1)
            if n not in label.doubtful
        }

    def documents_of(self, system: str) -> Iterator[LabelledDocument]:
        files = sorted(self.folder.glob(f"labels/*/{system}.json"))
        labellings = {file: read_shaped(file, dict[str, dict[str, _Label]]) for file in files}
        known = [each.id for each in self.gold_of(system).known_threats]
        for name in sorted({name for labelling in labellings.values() for name in labelling}):
            written = read_shaped(self.folder / "documents" / system / f"{name}.json", _DocumentFile).threats
            labels = [_checked(file, it, name, known, len(written)) for file, it in labellings.items()]
            stating = [_pairs(each, "states") for each in labels]
            stated = frozenset.intersection(*stating)
            unsure = stated.union(*stating, *(_pairs(each, "doubtful") for each in labels)) - stated
            threats = [it.threat(f"T{n}") for n, it in enumerate(written, 1)]
            denials = frozenset(n for n, it in enumerate(written) if it.decoy == "denied")
            yield LabelledDocument(system, name, ThreatModel("labelled", threats), stated, unsure, denials)


def _checked(
    file: Path, labelling: dict[str, dict[str, _Label]], name: str, known: list[str], threats: int
) -> dict[str, _Label]:
    if name not in labelling:
        raise TmgradeError(f"{file} has no labels for {quote(name)}, which another labelling has.")
    for known_id, label in labelling[name].items():
        if known_id not in known:
            raise TmgradeError(
                f"{file}: there is no known threat {quote(known_id)}.{did_you_mean(known_id, known)}"
            )
        if (last := max([0, *label.states, *label.doubtful])) > threats:
            raise TmgradeError(f"{file}: {quote(name)} has no threat {last}.")
    return labelling[name]


def _pairs(labels: dict[str, Any], key: str) -> Pairs:
    return frozenset((n - 1, known) for known, label in labels.items() for n in getattr(label, key))
