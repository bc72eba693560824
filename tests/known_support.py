"""A system with known threats, and answers about it."""

import json

from support import GOLD

KNOWN = {
    "threats": [
        {
            "id": "shared-password",
            "title": "All treasurers share one password",
            "description": "Every treasurer signs in to the bookkeeping app with the same password, which is "
            "never changed, so a former treasurer can still log in and alter the books.",
            "severity": "high",
            "on": ["books"],
        },
        {
            "id": "no-backup",
            "title": "The journal has no backup",
            "description": "The journal exists on one disk and is never backed up, so a disk failure or "
            "ransomware loses the club's accounts for good.",
            "severity": "medium",
        },
    ]
}
FINDS_ONE = """\
| Threat | Component | Category | Mitigation |
|---|---|---|---|
| An ex-treasurer still knows the single password that all treasurers use, signs in and edits the accounts. | Bookkeeping app | Spoofing | Personal logins |
| A huge scanned receipt makes the image parser run out of memory. | receipts | Denial of service | Cap the size |
"""  # noqa: E501


def write_gold(folder, system="ledger", threats=KNOWN, inventory=None, **changes):
    """Adds a system to a gold folder, by default the ledger with its known threats."""
    (folder / system).mkdir(parents=True)
    whole = (inventory or GOLD["ledger"].inventory) | {"system_id": system} | changes
    (folder / system / "inventory.json").write_text(json.dumps(whole))
    if threats:
        (folder / system / "threats.json").write_text(json.dumps(threats))
    return folder
