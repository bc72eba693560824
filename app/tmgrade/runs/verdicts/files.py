"""Verdicts in a run folder: a file under `_verdicts/` for each judge and each revision of a slot."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tmgrade.core.errors import TmgradeError
from tmgrade.core.jsonio.validation import read_shaped
from tmgrade.core.text.keys import normalise
from tmgrade.gold.loading import GoldSet
from tmgrade.grading.score import Score
from tmgrade.reports.inputs import Input
from tmgrade.reports.judges import JudgeKind, JudgeVerdicts, Verdict
from tmgrade.review.model import reviewer_key
from tmgrade.runs.files import VERDICTS, write_whole
from tmgrade.runs.plan import Slot
from tmgrade.runs.verdicts.checking import checked, enrolled_name, standing
from tmgrade.runs.verdicts.summary import JudgedSlot, RunVerdicts, Total

_JUDGE = "judge.json"


class _JudgeFile(Input):
    name: str
    kind: JudgeKind


class _SlotFile(Input):
    verdicts: list[Verdict]


class VerdictFiles:
    """The verdicts on a graded folder's files as they are now. Each call reads the disk anew."""

    def __init__(self, folder: Path, gold: GoldSet, scores: Mapping[Slot, Score]) -> None:
        self._root, self._gold, self._scores = folder / VERDICTS, gold, scores

    def read(self, slot: Slot) -> list[JudgeVerdicts]:
        """Each judge's standing verdicts on a slot."""
        return list(self._standing(slot, self._judges()))

    def merge(self, slot: Slot, judge: str, kind: JudgeKind, verdicts: Sequence[Verdict]) -> None:
        """Store all of these or none, each in place of the judge's last on its known threat.

        Threads and processes take turns, and a file is replaced whole.
        """
        from filelock import FileLock

        if slot not in self._scores:
            raise TmgradeError(f"The folder has no file for {slot}.", code="nothing-to-judge")
        accepted = checked(verdicts, self._gold[slot.system_id], self._scores[slot])
        try:
            self._root.mkdir(exist_ok=True)
            with FileLock(self._root / ".lock"):
                judges = self._judges()
                name = enrolled_name(judge, kind, {each.name: each.kind for each in judges.values()})
                home = next((path for path, each in judges.items() if each.name == name), None)
                if home is None:
                    home = self._root / _folder_name(name)
                    _replace(home / _JUDGE, _JudgeFile(name=name, kind=kind))
                file = self._file(home, slot)
                merged = {each.wording: each for each in (*_verdicts_in(file), *accepted)}
                _replace(file, _SlotFile(verdicts=list(merged.values())))
        except OSError as error:
            raise TmgradeError(f"Verdicts cannot be written in {self._root}: {error.strerror}.") from None

    def of_run(self) -> RunVerdicts:
        judges = self._judges()
        slots = [
            JudgedSlot(slot, score.found, list(self._standing(slot, judges)))
            for slot, score in self._scores.items()
        ]
        totals: dict[tuple[str, str, str], Total] = {}
        for slot, _, given in slots:
            for each in given:
                for verdict in each.verdicts:
                    key = (each.judge, slot.system_id, verdict.wording or "")
                    judged, found = totals.get(key, Total())
                    totals[key] = Total(judged + 1, found + (verdict.threat_id is not None))
        return RunVerdicts({each.name: each.kind for each in judges.values()}, totals, slots, self._is_graded)

    def _is_graded(self, slot: Slot) -> bool:
        return slot in self._scores and self._scores[slot].status == "graded"

    def _judges(self) -> dict[Path, _JudgeFile]:
        judges: dict[Path, _JudgeFile] = {}
        for file in sorted(self._root.glob(f"*/{_JUDGE}")):
            judge = read_shaped(file, _JudgeFile)
            others = {each.name: each.kind for each in judges.values()}
            try:
                if enrolled_name(judge.name, judge.kind, others) in others:
                    raise TmgradeError("Another folder has the same judge. Keep one.")
            except TmgradeError as error:
                raise TmgradeError(f"{file}: {error.detail}", code=error.code) from None
            judges[file.parent] = judge
        return dict(sorted(judges.items(), key=lambda item: item[1].name))

    def _standing(self, slot: Slot, judges: Mapping[Path, _JudgeFile]) -> Iterator[JudgeVerdicts]:
        gold = self._gold[slot.system_id]
        for home, judge in judges.items() if self._is_graded(slot) else ():
            if verdicts := standing(_verdicts_in(self._file(home, slot)), gold):
                yield JudgeVerdicts(judge=judge.name, kind=judge.kind, verdicts=verdicts)

    def _file(self, home: Path, slot: Slot) -> Path:
        revision = self._scores[slot].document_sha256[:12]
        return home / slot.system_id / f"{slot.format}.{slot.trial}.{revision}.json"


def _folder_name(judge: str) -> str:
    """Readable, and one judge's alone on any file system."""
    return f"{normalise(judge)[:40]}-{hashlib.sha256(reviewer_key(judge).encode()).hexdigest()[:8]}"


def _verdicts_in(file: Path) -> list[Verdict]:
    verdicts = read_shaped(file, _SlotFile).verdicts if file.exists() else []
    if any(each.wording is None for each in verdicts):
        raise TmgradeError(f"{file} has a verdict without the `wording` of its known threat.")
    return verdicts


def _replace(file: Path, content: Input) -> None:
    write_whole(file, content.model_dump_json(indent=2, exclude_defaults=True).encode() + b"\n")
