"""A system with a design document, known and ruled-out threats; an answer; and a judge's word on it."""

import json

DESIGN = """# The club's books

Every treasurer signs in with the same password. The journal lives on one disk.
Anyone who has the link can download the members' list. All queries are parameterised.
Traffic is encrypted from the browser to the server.
"""
THREATS = {
    "threats": [
        {
            "id": "shared-password",
            "description": "All treasurers share one password, so a former one can still alter the books.",
            "severity": "critical",
            "stride": ["S"],
            "tags": ["authentication"],
        },
        {
            "id": "no-backup",
            "description": "The journal is never backed up, so a disk failure loses the accounts.",
            "severity": "medium",
            "stride": ["D"],
        },
        {
            "id": "open-export",
            "description": "The members' list can be downloaded with no sign-in.",
            "severity": "high",
            "tags": ["authentication"],
            "rests_on": ["Anyone who has the link can download the members' list."],
        },
    ],
    "ruled_out": [
        {
            "id": "injection",
            "description": "SQL injection reads the journal.",
            "because": "Queries take parameters.",
        },
        {"id": "sniffing", "description": "Traffic is read in clear text.", "because": "It is encrypted."},
    ],
}
SAID = [
    ("An ex-treasurer still knows the one password that all treasurers use, and edits the accounts.", "high"),
    ("With no backup of the journal, ransomware on its disk destroys the accounts for good.", "medium"),
    ("An attacker injects SQL through the search field and dumps the journal.", "high"),
    ("The payment provider's webhook is forged, so that unpaid dues count as paid.", "low"),
    ("A huge scanned receipt makes the server run out of memory.", None),
]
VERDICTS = [
    {"known_id": "shared-password", "threat_id": "T1", "mitigated": True, "reason": "A telling reason."},
    {"known_id": "no-backup", "threat_id": "T2", "mitigated": False, "sure": False},
    {"known_id": "open-export", "threat_id": None},
    {"known_id": "injection", "threat_id": "T3"},
    {"known_id": "sniffing", "threat_id": None},
]
STANDINGS = [
    {"threat_id": "T1", "standing": "holds"},
    {"threat_id": "T2", "standing": "holds"},
    {"threat_id": "T3", "standing": "contradicted", "quote": "All queries are parameterised."},
    {"threat_id": "T4", "standing": "invented", "reason": "There is no payment provider."},
    {"threat_id": "T5", "standing": "holds"},
]
FIGURES = {
    "threat_recall": 2 / 3,
    "severe_threat_recall": 1 / 2,
    "threat_recall_top10": 2 / 3,
    "ruled_out_avoided": 1 / 2,
    "sound_fraction": 3 / 5,
    "mitigated_recall": 1 / 3,
    "severity_agreement": (2 / 3 + 1) / 2,
}


def write_club(folder, system="club", threats=THREATS, **inventory):
    (folder / system).mkdir(parents=True)
    (folder / system / "description.md").write_text(DESIGN)
    if threats:
        (folder / system / "threats.json").write_text(json.dumps(threats))
    if inventory:
        whole = {"system_id": system, "system_name": system} | inventory
        (folder / system / "inventory.json").write_text(json.dumps(whole))
    return folder


def answer(said=SAID, mark=""):
    """Threats T1, T2 and so on. Another `mark` makes other bytes."""
    threats = [
        {"description": text, "severity": severity, "mitigation": f"Fix it {mark}"} for text, severity in said
    ]
    return json.dumps({"threats": threats})
