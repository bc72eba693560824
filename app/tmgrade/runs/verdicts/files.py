"""Verdicts in a run folder: a file under `_verdicts/` for each judge and each revision of a slot."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field

from tmgrade.core.errors import TmgradeError
from tmgrade.core.jsonio.validation import read_shaped
from tmgrade.core.text.keys import normalise
from tmgrade.gold.loading import GoldSet
from tmgrade.grading.score import Score
from tmgrade.reports.inputs import Input
from tmgrade.reports.judges import JudgeKind, JudgeVerdicts, Standing, Verdict
from tmgrade.review.model import reviewer_key
from tmgrade.runs.files import VERDICTS, write_whole
from tmgrade.runs.plan import Slot
from tmgrade.runs.tally import trial_of
from tmgrade.runs.verdicts.checking import checked, enrolled_name, key_of, still_counting
from tmgrade.runs.verdicts.summary import RunVerdicts
from tmgrade.runs.verdicts.totals import JudgedSlot, tally_verdicts

_JUDGE = "judge.json"


class _JudgeFile(Input):
    name: str
    kind: JudgeKind


class _SlotFile(Input):
    verdicts: list[Verdict] = Field(default_factory=list)
    threats: list[Standing] = Field(default_factory=list)


class VerdictFiles:
    """The verdicts on a graded folder's files as they are now. Each call reads the disk anew."""

    def __init__(self, folder: Path, gold: GoldSet, scores: Mapping[Slot, Score]) -> None:
        self._root, self._gold, self._scores = folder / VERDICTS, gold, scores

    def read(self, slot: Slot) -> list[JudgeVerdicts]:
        """What each judge says of a slot, as far as it still counts."""
        return self._counting(slot, _judges(self._root))

    @property
    def kinds(self) -> dict[str, JudgeKind]:
        return {each.name: each.kind for each in _judges(self._root).values()}

    def merge(
        self,
        slot: Slot,
        judge: str,
        kind: JudgeKind,
        verdicts: Sequence[Verdict],
        threats: Sequence[Standing] = (),
    ) -> None:
        """Store all of these or none, each in place of the judge's last answer to the same question.

        Threads and processes take turns, and a file is replaced whole.
        """
        from filelock import FileLock

        if slot not in self._scores:
            raise TmgradeError(f"The folder has no file for {slot}.", code="nothing-to-judge")
        given = JudgeVerdicts(judge=judge, kind=kind, verdicts=list(verdicts), threats=list(threats))
        accepted = checked(given, self._gold[slot.system_id], self._scores[slot])
        try:
            self._root.mkdir(exist_ok=True)
            with FileLock(self._root / ".lock"):
                judges = _judges(self._root)
                name = enrolled_name(judge, kind, {each.name: each.kind for each in judges.values()})
                home = next((path for path, each in judges.items() if each.name == name), None)
                if home is None:
                    home = self._root / _folder_name(name)
                    _replace(home / _JUDGE, _JudgeFile(name=name, kind=kind))
                file = _file(home, slot, self._scores[slot].document_sha256)
                kept = _read(file)
                kept.verdicts = list({key_of(it): it for it in kept.verdicts + accepted.verdicts}.values())
                kept.threats = list({key_of(it): it for it in kept.threats + accepted.threats}.values())
                _replace(file, kept)
        except OSError as error:
            raise TmgradeError(f"Verdicts cannot be written in {self._root}: {error.strerror}.") from None

    def of_run(self) -> RunVerdicts:
        judges = _judges(self._root)
        in_order = sorted(self._scores, key=trial_of)
        slots = [JudgedSlot(slot, self._scores[slot], self._counting(slot, judges)) for slot in in_order]
        kinds = {each.name: each.kind for each in judges.values()}
        return RunVerdicts(kinds, tally_verdicts(self._gold, slots), slots, self._is_graded)

    def _is_graded(self, slot: Slot) -> bool:
        return slot in self._scores and self._scores[slot].status == "graded"

    def _counting(self, slot: Slot, judges: Mapping[Path, _JudgeFile]) -> list[JudgeVerdicts]:
        if not self._is_graded(slot):
            return []
        score = self._scores[slot]
        return still_counting(_kept(judges, slot, score.document_sha256), self._gold[slot.system_id], score)


def kept_verdicts(folder: Path, slot: Slot, document_sha256: str) -> list[JudgeVerdicts]:
    """All that a folder's judges have said of one revision. With no gold at hand, some of it may be stale."""
    kept = _kept(_judges(folder / VERDICTS), slot, document_sha256)
    return [each for each in kept if each.verdicts or each.threats]


def _kept(judges: Mapping[Path, _JudgeFile], slot: Slot, document_sha256: str) -> list[JudgeVerdicts]:
    return [
        JudgeVerdicts(judge=judge.name, kind=judge.kind, **dict(_read(_file(home, slot, document_sha256))))
        for home, judge in judges.items()
    ]


def _judges(root: Path) -> dict[Path, _JudgeFile]:
    judges: dict[Path, _JudgeFile] = {}
    for file in sorted(root.glob(f"*/{_JUDGE}")):
        judge = read_shaped(file, _JudgeFile)
        others = {each.name: each.kind for each in judges.values()}
        try:
            if enrolled_name(judge.name, judge.kind, others) in others:
                raise TmgradeError("Another folder has the same judge. Keep one.")
        except TmgradeError as error:
            raise TmgradeError(f"{file}: {error.detail}", code=error.code) from None
        judges[file.parent] = judge
    return dict(sorted(judges.items(), key=lambda item: item[1].name))


def _file(home: Path, slot: Slot, document_sha256: str) -> Path:
    return home / slot.system_id / f"{slot.format}.{slot.trial}.{document_sha256[:12]}.json"


def _folder_name(judge: str) -> str:
    """The name of a judge's folder: readable, and unique even where the file system ignores case."""
    return f"{normalise(judge)[:40]}-{hashlib.sha256(reviewer_key(judge).encode()).hexdigest()[:8]}"


def _read(file: Path) -> _SlotFile:
    kept = read_shaped(file, _SlotFile) if file.exists() else _SlotFile()
    if any(each.wording is None for each in kept.verdicts + kept.threats):
        raise TmgradeError(f"{file} has a verdict without the `wording` of what it is about.")
    return kept


def _replace(file: Path, content: Input) -> None:
    write_whole(file, content.model_dump_json(indent=2, exclude_defaults=True).encode() + b"\n")
