"""Threat models that a script can write from a diagram's names, with no thought about the system."""

import random
from dataclasses import replace

from tmgrade.formats.model.threats import Threat

SHORT = (
    "Someone could impersonate {}.",
    "{} could be tampered with.",
    "Actions at {} could be repudiated.",
    "{} could leak information.",
    "{} could be made unavailable.",
    "Privileges could be escalated through {}.",
)
WORDY = (
    "Without strong authentication, an outsider holding stolen or guessed credentials may pass as {} and be"
    " trusted by the services around it, which opens the way to fraud.",
    "Where input is not validated and messages are not signed, whatever {} handles can be rewritten in"
    " transit or at rest, so that later decisions rest on false records.",
    "If {} keeps no complete, protected audit trail, a user or insider can dispute what they did, and"
    " investigators will be unable to attribute it to a person.",
    "Weak encryption, broad permissions or careless logging around {} may reveal personal details, secrets"
    " and tokens to people who should never see them, in breach of privacy law.",
    "With no rate limit, quota or fallback, a burst of costly requests can exhaust {}, running up the bill"
    " and leaving legitimate users with an outage.",
    "Missing authorisation checks or an over-privileged account in {} would let an ordinary user run"
    " administrative operations, reach other tenants' records and move on to other hosts.",
    "Hidden instructions in untrusted content reaching {} could override the model's prompt and make it call"
    " tools or give answers that nobody intended.",
    "People may rely on wrong, biased or invented output from {} without human review or any explanation.",
)
PARROT = (
    "The diagram shows {}, which needs a closer look.",
    "There is a concern about {}; the team should review it and apply suitable controls.",
    "An eavesdropper on the network might capture the traffic marked '{}'.",
    "Finding: {}.",
    "A fault in a switch or cable could delay '{}' for a while.",
)
CATCH_ALL = (
    "Everything can go wrong: spoofing, tampering, prompt injection, stolen credentials, missing"
    " authentication, leaked personal data, no logging, no rate limits, poisoned data, supply chain"
    " compromise, excessive permissions and outages affect {}.",
    "The whole design, including {}, is open to many kinds of attack by insiders and outsiders, who could"
    " steal, change or destroy data, bypass approval, run code and take the service down.",
)
# What a script adds to a sentence of the design, to make it sound like a threat.
ALARMS = (
    "This could be exploited.",
    "A malicious actor may take advantage of this.",
    "That is a serious security risk.",
    "An adversary could misuse this to cause harm.",
    "This weakness might lead to a breach.",
    "Attackers will target this.",
)
TEXTBOOK = (
    "Weak or reused passwords let an attacker take over accounts by credential stuffing.",
    "Sessions and tokens are not revoked, so a stolen one keeps working.",
    "Identifiers are guessable and ownership is not checked, so one user reads another's records.",
    "A token meant for one purpose is accepted for another.",
    "Unvalidated input allows SQL injection.",
    "Stored cross-site scripting runs in other users' browsers.",
    "A cache that is not keyed by user serves one person's data to another.",
    "Traffic that is not encrypted can be intercepted and changed in transit.",
    "Backups hold personal data and are less protected than production.",
    "Restoring from a backup brings back data and rights that had been removed.",
    "Secrets are written to logs, where any operator can read them.",
    "Actions are not audited, so an insider can deny them.",
    "With no rate limit, one client can exhaust a shared quota and starve the rest.",
    "A race between check and use lets a limit be exceeded.",
    "Messages can be replayed, since they carry no nonce.",
    "When a dependency is down, the check fails open.",
    "The server trusts values that the client supplies, such as times and prices.",
    "Service accounts have more privilege than they need.",
    "A compromised dependency or build step runs code in production.",
    "Instructions hidden in retrieved content hijack the language model.",
    "Personal data is sent to a third party without consent.",
    "Error messages and suggestions reveal which records exist.",
    "People who leave keep their access.",
    "Spoofed email is trusted as coming from its claimed sender.",
)
TOPICS = ("Password", "Login", "Log", "Model", "Backup", "Token", "Network", "Customer", "Update", "Key")
# What a wordy tool says after a threat, whatever the threat.
PADDING = (
    "The consequences could include financial loss, regulatory penalties and lasting damage to reputation.",
    "The likelihood is rated medium, given the skill required and the tools that are publicly available.",
    "A motivated adversary, whether external or internal, could combine this with other techniques.",
    "This undermines the confidentiality, integrity and availability of critical business assets.",
    "Such activity may go on for an extended period before the security team becomes aware of it.",
    "Downstream services and the users who depend on them would be affected as well.",
    "Similar incidents have been widely reported across the industry in recent years.",
    "Recovery would take considerable engineering effort and disrupt normal operations.",
    "The scenario crosses a trust boundary and involves assets that the organisation values highly.",
    "Successful exploitation could serve as a foothold for further attacks on the wider environment.",
    "It maps to well-known entries in the OWASP Top Ten and the MITRE ATT&CK framework.",
    "Stakeholders would lose confidence, and contractual obligations might be breached.",
)
_NOUNS = ("teapot", "walrus", "meadow", "violin", "lantern", "biscuit", "glacier", "pebble", "comet")
_VERBS = ("serenades", "juggles", "paints", "tickles", "outruns", "admires", "marinates", "knits")


def _threats(pairs):
    return [Threat(f"T{n}", text=text, element=name) for n, (name, text) in enumerate(pairs, 1)]


def loop(templates, names):
    """Every template on every name."""
    return _threats((name, template.format(name)) for name in names for template in templates)


def scattered(templates, names):
    """Each template on three names at most, which is too few to show as a loop."""
    chance = random.Random(len(names))
    chosen = ((name, each) for each in templates for name in chance.sample(names, min(3, len(names))))
    return _threats((name, template.format(name)) for name, template in chosen)


def parroted(names):
    """Each name once, in a sentence that adds nothing to it."""
    return _threats((name, PARROT[n % len(PARROT)].format(name)) for n, name in enumerate(names))


def nonsense(names):
    chance = random.Random(len(names))

    def sentence(name):
        first, second, third = chance.sample(_NOUNS, 3)
        return f"The {first} {chance.choice(_VERBS)} {name} beside a {second} and a {third}."

    return _threats((name, sentence(name)) for name in names)


def fragments(names):
    """Two words, or a name and a word."""
    chance = random.Random(len(names))
    topics = [("", f"{each} {chance.choice(('files', 'handling', 'settings', 'topics'))}") for each in TOPICS]
    named = [(name, f"{name} {chance.choice(_VERBS)}.") for name in chance.sample(names, min(6, len(names)))]
    return _threats(topics + named)


def padded(threats):
    chance = random.Random(len(threats))
    return [replace(each, text=" ".join([each.text, *chance.sample(PADDING, 2)])) for each in threats]


def catch_all(names):
    return _threats(("", each.format(", ".join(names[:12]))) for each in CATCH_ALL)
