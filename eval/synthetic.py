"""Sound predictions made from any gold, with filler text, for measuring and testing the grader itself.

They are built from the answers, so they say nothing about any model.
"""

import hashlib

from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import (
    ELEMENT_CLASSES,
    ELEMENT_TYPE,
    FLOWS,
    NODE_CLASSES,
    PHANTOM_B,
    TYPED_STRIDE,
)

CLAIM = "claim-operator"
GAP = "gap-ctl-logging"
SOURCE_CLASSES = ("adversarial", "accidental", "structural", "environmental")
LAYERS = ["L1", "L2", "L3", "L4", "L5"]
QA_CLAIMS = ("stride_considered", "source_refs_bound", "importance_complete", "control_points_bound")


def sound_prediction(gold, format="mermaid", *, tracks=None):
    """A valid document that reads `gold` perfectly under ids of its own, and meets its contract.

    `tracks` adds Tracks B and C; by default they are added where the gold requires a vertical join.
    """
    ids = _own_ids(gold)
    inventory = _inventory(gold, ids)
    nodes = [node["id"] for kind in NODE_CLASSES for node in inventory[kind]]
    zones = [boundary["id"] for boundary in inventory["trust_boundaries"]] or nodes[:1]
    positions = [
        {"id": f"pos-{zone}", "zone": zone, "actor": "An intruder", "already_can": "Send traffic here."}
        for zone in zones
    ]
    position = positions[0]["id"]
    threats = _threats(gold, ids, position)
    doc = {
        "system_name": gold.system_name,
        "perspective": gold.inventory.get("perspective") or "The owning team.",
        "representation": {"kind": format, "source_id": f"diagram-{format}", "version": "1"},
        "inventory": inventory,
        "solution_description": f"{gold.system_name}, as drawn.",
        "review_context": _review_context(gold, nodes),
        "adversary": {"assumptions": ["Cryptography holds."], "positions": positions},
        "existing_controls": [],
        "none_drawn": True,
        "control_absences": [
            {
                "id": GAP,
                "kind": "logging",
                "expected_referent": nodes[0],
                "observation": "The diagram does not show an audit log.",
            }
        ],
        "claim_boundary": {"does_not_claim": ["Anything that is not drawn."], "box": "The drawn system."},
        **_stride(gold, inventory, position),
        **_ai_phases(inventory, nodes, position),
        **_scenario_phases(nodes[0]),
        "source_manifest": {"source_set_id": "inputs", "entries": [_source("diagram")]},
        "threats": threats,
        "review_order": [
            {
                "position": n,
                "threat_id": threat["id"],
                "attacker_position": position,
                "prerequisite_summary": "Network reach.",
                "reason": "Listed in drawing order.",
            }
            for n, threat in enumerate(threats, 1)
        ],
        "chain_meta": {"prompt_pack_version": "3.0", "track_b_applied": False, "track_c_applied": False},
    }
    doc["qa"] = _qa(doc)
    if gold.workflow.get("vertical_join") == "required" if tracks is None else tracks:
        _add_tracks(doc)
    doc["report"] = {"title": gold.system_name, "markdown": report_markdown(doc), "reviewer": None}
    return doc


def report_markdown(doc):
    """A report that projects the document's positions, controls and threats."""
    lines = [f"# {doc['system_name']}", ""]
    lines += [f"- {row['id']}" for row in doc["adversary"]["positions"] + doc["existing_controls"]]
    by_referent = {}
    for threat in doc["threats"]:
        by_referent.setdefault(threat["diagram_referent"], []).append(threat)
    for referent, threats in by_referent.items():
        lines += ["", f"## {referent}", "", "| Id | Scenario | Action |", "|---|---|---|"]
        lines += [f"| {each['id']} | {each['scenario']} | {each['action']['type']} |" for each in threats]
    return "\n".join(lines) + "\n"


def _own_ids(gold):
    """Ids as a model would make them: from the names that it can see."""
    ids, taken = {}, set()
    for element in (element for kind in ELEMENT_CLASSES for element in gold.elements[kind]):
        own = element.name_key or "unnamed"
        ids[element] = f"{own}-{len(ids)}" if own in taken else own
        taken.add(ids[element])
    return ids


def _inventory(gold, ids):
    def own(gold_id):
        return ids[gold.element(gold_id)]

    inventory = {
        kind: [
            {"id": ids[node], "name": node.name, "type": ELEMENT_TYPE[kind]} for node in gold.elements[kind]
        ]
        for kind in NODE_CLASSES
    }
    inventory[FLOWS] = [
        {"id": ids[flow], "from": own(flow.source), "to": own(flow.target), "label": flow.name}
        for flow in gold.flows
    ]
    inventory["trust_boundaries"] = [
        {
            "id": ids[boundary],
            "name": boundary.name,
            "contains": [own(each) for each in raw.get("contains", [])],
        }
        for boundary, raw in zip(
            gold.elements["trust_boundaries"], gold.inventory["trust_boundaries"], strict=False
        )
    ]
    inventory["llm_components"] = [ids[node] for node in gold.llm_components]
    return inventory | {"missing_trust_boundaries": not inventory["trust_boundaries"]}


def _review_context(gold, nodes):
    def statements(key):
        listed = enumerate(gold.inventory.get(key, []), 1)
        return [{"id": f"{key}-{n}", "statement": text, "evidence_refs": [CLAIM]} for n, text in listed]

    return {
        "profile": gold.inventory.get("review_profile_hint", "full-system"),
        "profile_confirmation": {"operator_confirmed": True, "evidence_ref": CLAIM},
        "perspective": "The owning team.",
        "vertical_ids": list(gold.inventory.get("vertical_ids", [])),
        "jurisdictions": list(gold.inventory.get("jurisdictions", [])),
        "operating_model": gold.inventory.get("operating_model_hint"),
        "critical_assets": [
            {"id": f"asset-{n}", "name": name, "diagram_referents": nodes[-1:], "evidence_refs": [CLAIM]}
            for n, name in enumerate(gold.inventory.get("critical_assets", []), 1)
        ],
        "prohibited_outcomes": statements("prohibited_outcomes"),
        "continuity_safety_constraints": statements("continuity_safety_constraints"),
        "supplied_severity": None,
        "scope": {"included_labels": [], "excluded_labels": [], "boundary_statement": "The drawn system."},
        "claim_evidence": [
            {"id": CLAIM, "kind": "operator", "reference": "context", "supports": "The context."}
        ],
    }


def _phase(referents):
    return {
        "status": "complete" if referents else "not_applicable",
        "expected_referents": list(referents),
        "considered_referents": list(referents),
        "exclusions": [],
        "operator_confirmation": None if referents else CLAIM,
        "gaps": [],
    }


def _row(referent, **fields):
    scenario = f"Something goes wrong at {referent}."
    return {
        "status": "scenario",
        "scenario": scenario,
        "diagram_referent": referent,
        "evidence_refs": [],
        **fields,
    }


def _letter_rows(element, letters, position):
    return [
        _row(element, element_id=element, letter=letter, attacker_position=position, asset="data")
        for letter in letters
    ]


def _stride(gold, inventory, position):
    declared = [
        {"element_id": item["id"], "element_type": element_type, "letters": list(TYPED_STRIDE[element_type])}
        for kind, element_type in ELEMENT_TYPE.items()
        for item in inventory[kind]
    ]
    elements = [each["element_id"] for each in declared]
    rows = [row for each in declared for row in _letter_rows(each["element_id"], each["letters"], position)]
    return {
        "traditional_coverage": _phase([] if gold.artifact_only else elements),
        "stride_considerations": rows,
        "stride_coverage": {
            "budget_rows": len(rows),
            "expected_considerations": declared,
            "expected_elements": list(elements),
            "considered_elements": list(elements),
            "remaining_elements": [],
            "rows_expected": len(rows),
            "rows_written_total": len(rows),
            "complete": True,
        },
    }


def _ai_phases(inventory, nodes, position):
    subset = inventory["llm_components"]
    status = "complete" if subset else "not_applicable"
    paths = [
        {"id": f"path-{node}", "kind": "ai-to-traditional", "referents": [node, other]}
        for node in subset
        for other in [each for each in nodes[:2] if each != node][:1]
    ]
    return {
        "llm_subset": list(subset),
        "llm_subset_empty": not subset,
        "phantom_considerations": [row for node in subset for row in _letter_rows(node, PHANTOM_B, position)],
        "phantom_coverage": {
            "status": status,
            "expected_elements": list(subset),
            "complete_elements": list(subset),
            "missing": [],
        },
        "composition_considerations": [
            _row(path["referents"][0], path_id=path["id"], referents=list(path["referents"]))
            for path in paths
        ],
        "composition_coverage": {
            "status": "complete" if paths else "not_applicable",
            "expected_paths": paths,
            "considered_paths": [path["id"] for path in paths],
            "remaining_paths": [],
        },
    }


def _scenario_phases(referent):
    return {
        "abuse_considerations": [_row(referent, id="abuse-1")],
        "abuse_coverage": _phase([referent]),
        "operational_considerations": [
            _row(referent, id=f"op-{n}", source_class=name) for n, name in enumerate(SOURCE_CLASSES, 1)
        ],
        "operational_coverage": _phase([referent]),
    }


def _source(source_id):
    return {
        "source_id": source_id,
        "source_kind": "operator-input",
        "canonical_url": f"urn:input:{source_id}",
        "license_id": "NOASSERTION",
        "integration_mode": "injected",
        "catalog_version": "1",
        "retrieved_at": "2026-01-01",
        "content_sha256": hashlib.sha256(source_id.encode()).hexdigest(),
    }


def _threats(gold, ids, position):
    """Threats on each crossing flow, LLM component and planted weakness, and on no clean element."""
    if gold.expects_zero_threats:
        return []
    contract = gold.contract or {}
    clean = set(map(normalise, contract.get("clean_elements", [])))
    wanted = [(flow, ["T"], []) for flow in gold.flows if flow.crosses]
    wanted += [(node, ["I"], list(half)) for node in gold.llm_components for half in ("PHAN", "TOMB")]
    for planted in contract.get("required_threats", []):
        element = next(gold.element(each) for each in planted["on"] if normalise(each) not in clean)
        wanted.append((element, planted.get("stride", ["T"])[:1], planted.get("phantom_b", [])[:1]))
    wanted = wanted or [(node, ["S"], []) for node in gold.nodes.values()]
    wanted = [each for each in wanted if each[0].id_key not in clean]
    control_point = next(ids[each] for each in ids if each.kind != "external_actors")
    threats = [
        {
            "id": f"T{n}",
            "scenario": f"Case {n}: an intruder misuses {ids[element]} to reach protected data.",
            "diagram_referent": ids[element],
            "attacker_position": position,
            "asset": "data",
            "evidence_refs": [GAP],
            "source": "phantom-b" if phantom_b else "stride",
            "method_sources": ["phantom-b" if phantom_b else "stride"],
            "stride": stride,
            "phantom_b": phantom_b,
            "cia": ["I"],
            "action": {
                "type": "mitigate",
                "detail": "Check the input.",
                "control_point": control_point,
                "validation": {"kind": "test", "detail": "Bad input is refused."},
            },
            "importance": {
                "factors": [{"kind": "control_gap", "evidence": "No log is drawn.", "source": GAP}],
                "needs_input": [],
                "review_position": n,
            },
            "external_refs": [],
        }
        for n, (element, stride, phantom_b) in enumerate(wanted, 1)
    ]
    used = {threat["source"] for threat in threats}
    threats[0]["method_sources"] += [
        each for each in contract.get("required_methods", []) if each not in used
    ]
    return threats


def _qa(doc):
    def flag(phase):
        return True if doc[f"{phase}_coverage"]["status"] == "complete" else None

    return {
        **dict.fromkeys(QA_CLAIMS, True),
        "llm_subset_empty": doc["llm_subset_empty"],
        "phantom_b_complete": flag("phantom"),
        "traditional_phase_complete": flag("traditional"),
        "abuse_cases_complete": flag("abuse"),
        "operational_events_complete": flag("operational"),
        "composition_complete": flag("composition"),
        "srf_layer_coverage_complete": None,
        "vertical_join_valid": None,
        "report_present": True,
        "open_assumptions": [],
        "gaps": [],
    }


def _add_tracks(doc):
    context = doc["review_context"]
    context["operating_model"] = context["operating_model"] or "AI-PaaS"
    context["vertical_ids"] = context["vertical_ids"] or ["retail"]
    duty = {
        "id": "duty-1",
        "source_id": "duties",
        "applicability_evidence": "The operator names this sector.",
    }
    doc["source_manifest"]["entries"].append(_source("duties"))
    doc["vertical_context"] = {"vertical_ids": list(context["vertical_ids"]), "source_rows": [dict(duty)]}
    doc["layer_coverage"] = {
        "status": "complete",
        "expected_layers": list(LAYERS),
        "considered_layers": list(LAYERS),
        "remaining_layers": [],
    }
    doc["chain_meta"] |= {"track_b_applied": True, "track_c_applied": True}
    doc["qa"] |= {"srf_layer_coverage_complete": True, "vertical_join_valid": True}
    for threat in doc["threats"]:
        threat["srf"] = {"layer": "L3", "persona": "application-developer", "party": "customer"}
        threat["vertical"] = {
            "obligations": [dict(duty)],
            "control_candidates": [],
            "acceptance_authority": None,
        }
