"""Two systems with known threats, answers about them, and verdicts on those."""

from known_support import KNOWN, write_gold

THIRD = {"id": "open-export", "description": "Anyone who has the link can download the members' list."}
# Unequal, so that weighing systems differs from weighing cells.
THREATS = {"ledger": KNOWN["threats"], "club": [*KNOWN["threats"], THIRD]}
SAID = (
    "An ex-treasurer still knows the single password that all treasurers use, signs in and edits accounts.",
    "A huge scanned receipt makes the image parser run out of memory.",
    "A volunteer reads donors' addresses over a shoulder at the summer fair.",
)


def write_systems(folder):
    for system, threats in THREATS.items():
        write_gold(folder, system, {"threats": threats}, system_name=system.title())
    return folder


def answer(mark="", said=SAID):
    """Threats T1, T2 and so on. Another `mark` makes other bytes."""
    return {"threats": [{"description": text, "mitigation": f"Fix it {mark}"} for text in said]}


def verdicts(system, stated):
    """On every known threat of the system, of which the first `stated` are found."""
    return [
        {"known_id": known["id"], "threat_id": f"T{n}" if n <= stated else None}
        for n, known in enumerate(THREATS[system], 1)
    ]


def fill(client, run, trials=1, matcher="none", systems=tuple(THREATS)):
    """Declares a run and fills its slots. Returns the system of each prediction, by id."""
    client.declare(run, systems=list(systems), rubric="threats", trials=trials, matcher=matcher)
    return {
        client.submit(run, answer(trial), system_id=system, format="text", trial=trial).id: system
        for system in systems
        for trial in range(1, trials + 1)
    }
