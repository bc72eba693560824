"""Taking a run folder's verdicts to the server that has its predictions."""

from typing import NamedTuple

from tmgrade.client import Client
from tmgrade.reports.judges import JudgeVerdicts
from tmgrade.runs.verdicts.checking import reading_of_ids


class Uploaded(NamedTuple):
    """Counts of verdicts and standings. `stale` ones are about other texts than the server has."""

    stored: int
    stale: int


def upload_verdicts(client: Client, prediction_id: str, kept: JudgeVerdicts) -> Uploaded:
    """Send a folder's verdicts on one prediction. What the server has from this judge stays."""
    pinned = client.pinned_threats(prediction_id)
    readings = None, reading_of_ids([each.id for each in client.threats(prediction_id).items])
    wordings = {each.wording for each in pinned.items} | {each.wording for each in pinned.ruled_out}
    verdicts = [it for it in kept.verdicts if it.wording in wordings and it.reading in readings]
    threats = [it for it in kept.threats if it.wording == pinned.task_wording and it.reading in readings]
    there = client.verdicts(prediction_id, kept.judge).judges
    known_ids = {it.known_id for each in there for it in each.verdicts}
    threat_ids = {it.threat_id for each in there for it in each.threats}
    new_verdicts = [it for it in verdicts if it.known_id not in known_ids]
    new_threats = [it for it in threats if it.threat_id not in threat_ids]
    if new_verdicts or new_threats:
        client.put_verdicts(prediction_id, kept.judge, new_verdicts, kind=kept.kind, threats=new_threats)
    stored = len(verdicts) + len(threats)
    return Uploaded(stored, len(kept.verdicts) + len(kept.threats) - stored)
