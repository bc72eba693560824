"""From what a judge claims, in one reply or in several, to the verdicts and standings that are stored."""

from collections.abc import Mapping, Sequence

from tmgrade.core.text.phrasing import snippet
from tmgrade.gold.task import quotes
from tmgrade.reports.judges import LONGEST_REASON, PinnedRuledOut, PinnedThreat, Standing, Verdict
from tmgrade.reports.resources import ThreatAsRead
from tmgrade.runner.judging.reply import Reply, StandingClaim
from tmgrade.runner.judging.request import JudgeRequest

_LOST = "Each threat that states it earns another known threat."
_UNPROVEN = "It was twice called contradicted, with no quote that the task has."

Answered = Sequence[tuple[JudgeRequest, Reply]]


def merged_verdicts(whole: JudgeRequest, answered: Answered, earlier: Sequence[Verdict]) -> list[Verdict]:
    """A verdict on each known or ruled-out threat that the replies have held against every threat.

    The earliest threat in the order of review is credited. `earlier` verdicts keep theirs, unless replaced.
    """
    stating = {known.id: _stating(known.id, whole, answered) for known in whole.known}
    settled = {id: threats for id, threats in stating.items() if threats is not None}
    known_ids = {each.id for each in whole.known if isinstance(each, PinnedThreat)}
    taken = {each.threat_id for each in earlier if each.known_id not in settled}
    free = [threat for threat in whole.threats if threat.id not in taken]
    earned = _one_each({id: threats for id, threats in settled.items() if id in known_ids}, free)
    # Bundling two false claims into one threat must not hide either.
    earned |= {id: threats[0] for id, threats in settled.items() if threats and id not in known_ids}
    return [_verdict(known, earned.get(known.id), answered) for known in whole.known if known.id in settled]


def is_unproven(claim: StandingClaim, task: str | None) -> bool:
    return claim.standing == "contradicted" and not quotes(task or "", claim.quote)


def standing_of(claim: StandingClaim, task: str | None) -> Standing:
    """The standing to store for a claim. Only a quote from the task makes a threat contradicted."""
    if is_unproven(claim, task):
        return Standing(threat_id=claim.id, standing="holds", reason=_UNPROVEN)
    quote = claim.quote if claim.standing == "contradicted" else ""
    return Standing(threat_id=claim.id, standing=claim.standing, quote=quote, reason=claim.reason)


def _stating(known_id: str, whole: JudgeRequest, answered: Answered) -> list[ThreatAsRead] | None:
    """The threats that are said to state it. None until every threat has been held against it."""
    replies = [(part, reply.verdicts[known_id]) for part, reply in answered if known_id in reply.verdicts]
    if sum(len(part.threats) for part, _ in replies) < len(whole.threats):
        return None
    named = {id for _, claim in replies for id in claim.threat_ids}
    return [threat for threat in whole.threats if threat.id in named]


def _one_each(
    stating: Mapping[str, Sequence[ThreatAsRead]], free: Sequence[ThreatAsRead]
) -> dict[str, ThreatAsRead]:
    """Give each threat at most one known threat, crediting as many as can be, earliest threats first."""
    from scipy.optimize import linear_sum_assignment

    if not any(ids := [{threat.id for threat in threats} for threats in stating.values()]):
        return {}
    worth = [[len(free) - n if threat.id in named else 0 for n, threat in enumerate(free)] for named in ids]
    known, pairs = list(stating), zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return {known[row]: free[column] for row, column in pairs if worth[row][column]}


def _verdict(
    known: PinnedThreat | PinnedRuledOut, threat: ThreatAsRead | None, answered: Answered
) -> Verdict:
    claims = [reply.verdicts[known.id] for _, reply in answered if known.id in reply.verdicts]
    if threat:
        claim = next(each for each in claims if threat.id in each.threat_ids)
        reason, mitigated = claim.reason, claim.closed_by(threat.id) and bool(threat.mitigation.strip())
    else:
        claim = max(claims, key=lambda each: bool(each.threat_ids))
        reason = snippet(f"{_LOST} {claim.reason}", LONGEST_REASON) if claim.threat_ids else claim.reason
        # False and not null, so that a later command can tell that this judge answers in full.
        mitigated = False if any(reply.is_full for _, reply in answered) else None
    return Verdict(
        known_id=known.id,
        threat_id=threat.id if threat else None,
        mitigated=mitigated if isinstance(known, PinnedThreat) else None,
        reason=reason,
        wording=known.wording,
    )
