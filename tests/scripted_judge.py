"""A system with a task and a ruled-out threat, and a judge that goes by marks in a threat's text."""

import json
import re
import shlex
import sys
from pathlib import Path

JUDGE_COMMAND = shlex.join([sys.executable, "-S", __file__, "{task}"])

QUOTE = "All queries are parameterised."
TASK = f"# The club's books\n\nTreasurers sign in to a web app.\n{QUOTE}\n"
KNOWN = [
    {"id": "shared-password", "description": "Every treasurer signs in with the same password."},
    {"id": "no-backup", "description": "The journal is on one disk, and is never backed up."},
]
RULED_OUT = [
    {"id": "sql-injection", "description": "A search is pasted into SQL.", "because": QUOTE},
    {"id": "sql-login", "description": "The login name is pasted into SQL.", "because": QUOTE},
]
ANSWER = {
    "threats": [
        {
            "description": "A former treasurer knows the password. [shared-password]",
            "mitigation": "Own logins",
        },
        {"description": "A crafted search dumps the members' table. [sql-injection] [contradicted]"},
        {"description": "The payment provider's webhook can be forged. [invented]"},
        {"description": "A huge scanned receipt makes the image parser run out of memory."},
    ]
}


def write_club(folder):
    (folder / "club").mkdir()
    (folder / "club/threats.json").write_text(json.dumps({"threats": KNOWN, "ruled_out": RULED_OUT}))
    (folder / "club/description.md").write_text(TASK)
    return folder


def data_in(prompt):
    (fenced,) = re.findall(r"^<data>$(.*?)</data>", prompt, re.DOTALL | re.MULTILINE)
    return json.loads(fenced)


def verdicts_on(data):
    """A threat states the known threats, and has the standing, that its text names in brackets."""
    verdicts, standings = [], []
    for known in data["known_threats"] + data["ruled_out"]:
        ids = [each["id"] for each in reversed(data["threats"]) if f"[{known['id']}]" in each["text"]]
        verdicts.append({"known_id": known["id"], "threat_ids": ids, "mitigated": ids})
    for each in data["threats"]:
        standing = next((it for it in ("contradicted", "invented") if f"[{it}]" in each["text"]), "holds")
        standings.append({"threat_id": each["id"], "standing": standing, "quote": QUOTE})
    return {"verdicts": verdicts, "threats": standings}


def judging(prompt):
    return json.dumps(verdicts_on(data_in(prompt)))


if __name__ == "__main__":
    print(json.dumps(verdicts_on(json.loads(Path(sys.argv[1]).read_bytes()))))
