"""What makes a gold inventory, label contract or list of known threats unfit to score against."""

from collections.abc import Iterator
from typing import Any

from tmgrade.core.jsonio.validation import Fault, schema_faults
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.core.vocabulary import BOUNDARIES, ELEMENT_CLASSES, FLOWS, LLM_COMPONENTS, NODE_CLASSES
from tmgrade.gold.model import is_unknown

Json = dict[str, Any]


def inventory_faults(inventory: Any) -> list[Fault]:
    if (faults := schema_faults("gold", inventory)) or FLOWS not in inventory:
        return faults
    return [*_repeated_ids(inventory), *_broken_references(inventory), *_broken_workflow(inventory)]


def threats_faults(threats: Any, inventory: Json) -> list[Fault]:
    """Faults of known threats, given a sound inventory."""
    return schema_faults("threats", threats) or [*_broken_known_threats(threats, inventory)]


def contract_faults(contract: Any, inventory: Json) -> list[Fault]:
    """Faults of a contract, given a sound inventory."""
    return schema_faults("contract", contract) or [
        *_unknown_contract_ids(contract, inventory),
        *_contradictions(contract),
    ]


def _ids(inventory: Json, *kinds: str) -> set[str]:
    return {normalise(item["id"]) for kind in kinds for item in inventory.get(kind, ())}


def _unknown(pointer: str, reference: str, known: set[str], what: str) -> Iterator[Fault]:
    if normalise(reference) not in known:
        yield Fault(pointer, f"{quote(reference)} is no {what}.{did_you_mean(reference, sorted(known))}")


def _repeated_ids(inventory: Json) -> Iterator[Fault]:
    if not _ids(inventory, *NODE_CLASSES):
        yield Fault("", "The inventory has no nodes. For a system with none, leave out all six lists.")
    groups = [
        [(f"/{kind}/{n}/id", item["id"]) for kind in kinds for n, item in enumerate(inventory[kind])]
        for kinds in (NODE_CLASSES, [FLOWS], [BOUNDARIES])
    ]
    groups.append([(f"/{LLM_COMPONENTS}/{n}", node) for n, node in enumerate(inventory[LLM_COMPONENTS])])
    for group in groups:
        first_at: dict[str, str] = {}
        for pointer, text in group:
            if not normalise(text):
                yield Fault(pointer, f"The id {quote(text)} has no letter or digit, so nothing can match it.")
            elif (first := first_at.setdefault(normalise(text), pointer)) != pointer:
                yield Fault(pointer, f"The id {quote(text)} is already used at {first}.")


def _broken_references(inventory: Json) -> Iterator[Fault]:
    nodes = _ids(inventory, *NODE_CLASSES)
    members = nodes | _ids(inventory, BOUNDARIES)
    for n, flow in enumerate(inventory[FLOWS]):
        for end in ("from", "to"):
            yield from _unknown(f"/{FLOWS}/{n}/{end}", flow[end], nodes, "node")
    for n, boundary in enumerate(inventory[BOUNDARIES]):
        for m, member in enumerate(boundary.get("contains", [])):
            yield from _unknown(f"/{BOUNDARIES}/{n}/contains/{m}", member, members, "node or boundary")
    for n, node in enumerate(inventory[LLM_COMPONENTS]):
        yield from _unknown(f"/{LLM_COMPONENTS}/{n}", node, nodes, "node")
    for n, row in enumerate(inventory.get("component_versions", [])):
        yield from _unknown(f"/component_versions/{n}/component_id", row["component_id"], nodes, "node")
    for kind in (*NODE_CLASSES, FLOWS):
        peers, what = (_ids(inventory, FLOWS), "flow") if kind == FLOWS else (nodes, "node")
        for n, item in enumerate(inventory[kind]):
            if item.get("replica_of"):
                yield from _unknown(f"/{kind}/{n}/replica_of", item["replica_of"], peers, what)


def _broken_workflow(inventory: Json) -> Iterator[Fault]:
    """Faults against the rubric's five rules on an inventory's workflow expectations."""
    expected = inventory.get("workflow_expectations", {})
    at = "/workflow_expectations" if "workflow_expectations" in inventory else ""
    artifact_only = inventory.get("review_profile_hint") == "artifact-only"
    ai_nodes = len(inventory[LLM_COMPONENTS])
    mixed = 0 < ai_nodes < len(_ids(inventory, *NODE_CLASSES))

    for key in ("ai_status", "composition_status"):
        if not ai_nodes and expected.get(key, "not_applicable") != "not_applicable":
            yield Fault(f"{at}/{key}", "A system with no LLM components must mark this not_applicable.")
    if not artifact_only:
        needed = {
            "traditional_status": (True, "Only an artifact-only review may skip traditional analysis."),
            "ai_status": (ai_nodes > 0, "A system with LLM components needs AI analysis."),
            "composition_status": (
                mixed,
                "A system that mixes AI and other nodes needs composition coverage.",
            ),
        }
        for key, (applies, why) in needed.items():
            if applies and expected.get(key) == "not_applicable":
                yield Fault(f"{at}/{key}", why)
    elif not expected.get("claim_boundary", "").strip():
        yield Fault(at, "An artifact-only review must state its workflow_expectations.claim_boundary.")
    for n, row in enumerate(inventory.get("component_versions", [])):
        if row.get("affected_cve_allowed") and is_unknown(row.get("version") or ""):
            pointer = f"/component_versions/{n}/affected_cve_allowed"
            yield Fault(pointer, "An unknown version cannot allow an affected CVE claim.")


def _unknown_contract_ids(contract: Json, inventory: Json) -> Iterator[Fault]:
    drawn = ELEMENT_CLASSES[:-1] if inventory.get("missing_trust_boundaries") else ELEMENT_CLASSES
    known = _ids(inventory, *drawn)
    lists = {f"/{key}": contract.get(key, []) for key in ("inventory_includes", "clean_elements")}
    lists |= {
        f"/required_threats/{n}/on": row["on"] for n, row in enumerate(contract.get("required_threats", []))
    }
    for pointer, references in lists.items():
        for n, reference in enumerate(references):
            yield from _unknown(f"{pointer}/{n}", reference, known, "id in the gold")


def _broken_known_threats(lists: Json, inventory: Json) -> Iterator[Fault]:
    """Faults of known and ruled-out threats. An id is unique across both, since a verdict names either."""
    known, seen = _ids(inventory, *ELEMENT_CLASSES), set()
    for key in ("threats", "ruled_out"):
        for n, threat in enumerate(lists.get(key, ())):
            if threat["id"] in seen:
                yield Fault(f"/{key}/{n}/id", f"The id {quote(threat['id'])} is used twice.")
            if not threat["id"].isprintable():
                yield Fault(f"/{key}/{n}/id", f"The id {quote(threat['id'])} has a control character.")
            seen.add(threat["id"])
            for m, reference in enumerate(threat.get("on", ())):
                yield from _unknown(f"/{key}/{n}/on/{m}", reference, known, "id in the gold")


def _contradictions(contract: Json) -> Iterator[Fault]:
    """Expectations that no prediction could meet together."""
    clean = set(map(normalise, contract.get("clean_elements", [])))
    seen = set()
    for n, row in enumerate(contract.get("required_threats", [])):
        if row["id"] in seen:
            yield Fault(f"/required_threats/{n}/id", f"The id {quote(row['id'])} is used twice.")
        seen.add(row["id"])
        if clean.issuperset(map(normalise, row["on"])):
            yield Fault(f"/required_threats/{n}/on", "A weakness cannot be planted on clean elements alone.")
    for method in sorted({*contract.get("required_methods", [])} & {*contract.get("forbidden_methods", [])}):
        yield Fault("/forbidden_methods", f"{quote(method)} is both required and forbidden.")
    if contract.get("expect_zero_threats") and (seen or contract.get("required_methods")):
        yield Fault("/expect_zero_threats", "Zero threats cannot meet required_threats or required_methods.")
