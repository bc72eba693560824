"""A document to which every rule applies, and edits of it: some break one rule, some break none."""

import tmgrade
from mutation import DROP, edited
from support import GOLD, prediction
from synthetic import report_markdown

REF = "/threats/0/external_refs/0"
CVE = {
    "source_id": "cve",
    "external_id": "CVE-2026-1111",
    "catalog_version": "1",
    "relation": "exact",
    "affected_referents": ["ticket-desk"],
    "evidence_refs": ["claim-operator"],
    "confidence": 0.8,
    "status": "affected",
    "applicability_evidence": {
        "supplier": "Deskware",
        "product": "Desk",
        "version": "4.1",
        "component_referent": "ticket-desk",
        "evidence_refs": ["claim-operator"],
    },
}


def _full():
    doc = prediction(tracks=True)
    pair = {"representative_id": "ticket-desk", "replica_id": "spare-desk"}
    doc = edited(
        doc,
        {
            "/inventory/components/-": {"id": "spare-desk", "name": "Spare", "replica_of": "ticket-desk"},
            "/inventory/data_flows/0/crosses_boundary": "public-web",
            "/replica_coverage": [
                {
                    **pair,
                    "evidence": "Drawn twice.",
                    "inherited_element_pairs": [pair],
                    "divergence_gap": "Settings may differ.",
                    "divergence_threat_id": "T9",
                }
            ],
            "/threats/8/diagram_referent": "spare-desk",
            "/system_id": "helpdesk",
            "/review_context/supplied_severity": {
                "value": "high",
                "scale": "own",
                "source": "claim-operator",
            },
            "/threats/1/srf/join": {"matched": True, "crosswalk_id": "directpromptinjection"},
            "/existing_controls/-": {
                "id": "ctl-tls",
                "name": "TLS",
                "diagram_referent": "new-ticket",
                "kind": "tls",
                "coverage_referents": ["new-ticket"],
                "coverage_basis": "label_only",
            },
            "/none_drawn": False,
            "/abuse_coverage/exclusions/-": {"referent": "saved-ticket", "reason": "No decision is made."},
            "/source_manifest/entries": lambda entries: [*entries, entries[0] | {"source_id": "cve"}],
            "/threats/0/external_refs/-": CVE,
            "/threats/0/citations": {"ai_exchange_slug": "directpromptinjection"},
            "/threats/0/srf/join": {
                "ai_exchange_slug": "directpromptinjection",
                "copied_from_threats_json": True,
            },
            "/threats/0/vertical/acceptance_authority": "The data protection officer",
            "/vertical_context/source_rows/0/authority": "Data Protection Officer",
            "/qa": lambda qa: (
                qa
                | dict.fromkeys(
                    [
                        "boundary_crossings_covered",
                        "actions_complete",
                        "review_order_complete",
                        "replica_coverage_complete",
                    ],
                    True,
                )
            ),
        },
    )
    return edited(doc, {"/report/markdown": report_markdown(doc)})


FULL = _full()


def graded(changes, base=FULL, system="helpdesk"):
    return tmgrade.grade(edited(base, changes), GOLD[system], format="mermaid")


def report(old, new):
    assert old in FULL["report"]["markdown"], old
    return {"/report/markdown": lambda text: text.replace(old, new)}


def without(element):
    """An element taken out of STRIDE with the books kept straight."""

    def others(items):
        return [each for each in items if element != (each if isinstance(each, str) else each["element_id"])]

    rows = len(others(FULL["stride_considerations"]))
    lists = ("expected_considerations", "expected_elements", "considered_elements")
    return {
        "/stride_considerations": others,
        **{f"/stride_coverage/{name}": others for name in lists},
        "/stride_coverage/rows_expected": rows,
        "/stride_coverage/rows_written_total": rows,
    }


def status(phase, flag, to):
    return {f"/{phase}_coverage/status": to, f"/qa/{flag}": {"incomplete": False, "not_applicable": None}[to]}


def without_in_threats(*keys):
    return {
        "/threats": lambda threats: [{k: v for k, v in each.items() if k not in keys} for each in threats]
    }


def divergence_row(**more):
    """The replica declares one letter, and has its row."""
    declared = {"element_id": "spare-desk", "element_type": "process", "letters": ["T"]}
    row = FULL["stride_considerations"][1] | {"element_id": "spare-desk", "diagram_referent": "spare-desk"}
    return {
        "/stride_coverage/expected_considerations/-": declared,
        "/stride_considerations/-": row,
        "/stride_coverage/rows_expected": lambda count: count + 1,
        "/stride_coverage/rows_written_total": lambda count: count + 1,
        **{f"/stride_coverage/{state}_elements/-": value for state, value in more.items()},
    }


LAST_ROWS = -3  # the last element is a flow
UNFINISHED = {
    "/stride_considerations": lambda rows: rows[:LAST_ROWS],
    "/stride_coverage/rows_written_total": lambda count: count + LAST_ROWS,
    "/stride_coverage/considered_elements": lambda ids: ids[:-1],
    "/stride_coverage/remaining_elements": ["suggested-reply"],
}
ADMITTED = {
    "/stride_coverage/complete": False,
    "/qa/stride_considered": False,
    **status("traditional", "traditional_phase_complete", "incomplete"),
}
NO_TRACK_C = {
    **without_in_threats("vertical"),
    "/chain_meta/track_c_applied": False,
    "/qa/vertical_join_valid": None,
}
NO_SUBSET = {
    "/llm_subset": [],
    "/llm_subset_empty": True,
    "/qa/llm_subset_empty": True,
    **status("phantom", "phantom_b_complete", "not_applicable"),
}
NO_CONSTRAINTS = {"/review_context/continuity_safety_constraints": []}
OBSERVATION = "/control_absences/0/observation"
T5_ROW = next(line for line in FULL["report"]["markdown"].split("\n") if line.startswith("| T5 "))

# For each rule, edits that break it and no other rule.
BREAKS = {
    "prompt-pack-version": [
        {"/chain_meta/prompt_pack_version": "2.1"},
        {"/chain_meta/prompt_pack_version": "4.0"},
        {"/chain_meta/prompt_pack_version": 3.0},
        {"/chain_meta/prompt_pack_version": DROP},
        {"/chain_meta": DROP},
        {"/chain_meta": "3.0"},
    ],
    "format-mismatch": [{"/representation/kind": "svg"}],
    "schema-missing-key": [{"/threats/1/importance": DROP}, {"/inventory": DROP}, {"/qa": DROP}],
    "schema-wrong-type": [
        {"/inventory": []},
        {"/threats": {}},
        {"/inventory/components/0/id": 7},
        {"/adversary": 1},
    ],
    "schema-bad-value": [
        {"/threats/0/srf/party": "shared"},
        {"/threats/0/action/type": "ignore"},
        {"/threats/0/cia": ["X"]},
        {"/threats/0/scenario": "Too short."},
        {"/threats/1/id": "threat-2"},
        {"/threats/0/importance/review_position": 0},
        {"/review_context/vertical_ids/-": "retail"},
    ],
    "schema-condition": [
        {"/threats/0/action/validation": None},
        {"/llm_subset_empty": True},
        {"/stride_considerations/0/status": "not_applicable"},
        {"/layer_coverage": DROP},
        {"/review_context/operating_model": None},
        {f"{REF}/applicability_evidence": DROP},
    ],
    "repeated-id": [
        {"/inventory/data_stores/-": {"id": "Ticket_Archive", "name": "Copy"}},
        {"/inventory/llm_components/-": "hosted-model"},
        {"/control_absences": lambda items: items * 2},
    ],
    "id-in-two-lists": [
        {"/inventory/trust_boundaries/-": {"id": "shopper", "name": "Shoppers", "contains": ["public-web"]}}
    ],
    "unknown-flow-endpoint": [
        {"/inventory/data_flows/1/to": "ghost"},
        {"/inventory/data_flows/1/to": "public-web"},
    ],
    "unknown-boundary-member": [{"/inventory/trust_boundaries/0/contains/-": "new-ticket"}],
    "unknown-llm-component": [{"/inventory/llm_components/-": "ghost"}, {"/llm_subset/-": "drafting-prompt"}],
    "unidentified-representation": [{"/representation/version": " ", "/representation/source_id": DROP}],
    "unattributed-context": [
        {f"/review_context/{name}/0/evidence_refs": []}
        for name in ("critical_assets", "prohibited_outcomes", "continuity_safety_constraints")
    ],
    "unknown-claim": [
        {"/review_context/critical_assets/0/evidence_refs": ["gap-ctl-logging"]},
        {"/review_context/profile_confirmation/evidence_ref": "claim-other"},
    ],
    "unknown-asset-referent": [{"/review_context/critical_assets/0/diagram_referents": ["ghost"]}],
    "missing-claim-boundary": [
        {"/claim_boundary": DROP},
        {"/claim_boundary/box": " "},
        {"/claim_boundary/does_not_claim": [""]},
    ],
    "missing-adversary": [{"/adversary": DROP}, {"/adversary/positions": []}],
    "missing-assumptions": [{"/adversary/assumptions": []}, {"/adversary/assumptions": DROP}],
    "uncovered-zone": [{"/adversary/positions/2": DROP}, {"/adversary/positions/1/zone": "somewhere"}],
    "missing-existing-controls": [
        {"/existing_controls": []},
        {"/existing_controls": DROP, "/none_drawn": True},
    ],
    "control-covers-nothing": [{"/existing_controls/0/coverage_referents": []}],
    "unknown-control-referent": [
        {"/existing_controls/0/diagram_referent": "ghost"},
        {"/existing_controls/0/coverage_referents/-": "ghost"},
        {"/control_absences/0/expected_referent": "ghost"},
    ],
    "absence-overclaims": [{OBSERVATION: "No log is shown, so production has none."}],
    "unknown-evidence": [
        {"/threats/0/evidence_refs/-": "ctl-tls"},
        {"/composition_considerations/0/evidence_refs": ["gap-ctl-other"]},
        {f"{REF}/evidence_refs": ["claim-other"]},
    ],
    "claim-as-threat-evidence": [{"/threats/0/evidence_refs/-": "claim-operator"}],
    "repeated-threat-id": [{"/threats/1/id": "T1"}],
    "unknown-referent": [{"/threats/0/diagram_referent": "ghost"}, {"/threats/0/diagram_referent": "Spare"}],
    "unknown-attacker-position": [
        {"/threats/0/attacker_position": value} for value in (DROP, "", "public-web")
    ],
    "unknown-control-point": [{"/threats/0/action/control_point": "shopper"}],
    "blank-validation": [{"/threats/0/action/validation/detail": " "}],
    "unexplained-importance": [
        {"/threats/0/importance/factors": []},
        {"/threats/0/importance/factors/0/evidence": " "},
    ],
    "repeated-review-position": [{"/threats/1/importance/review_position": 1}],
    "review-order-ids": [
        {"/review_order": []},
        {"/review_order/0/threat_id": "T99"},
        {"/review_order/0/threat_id": "T2"},
    ],
    "review-order-positions": [{"/review_order/0/position": 2, "/review_order/1/position": 1}],
    "review-order-rates-risk": [
        {"/review_order/0/reason": "High likelihood."},
        {"/review_order/0/residual_risk": 3},
    ],
    "padded-threat": [
        {"/threats/0/stride": list("STRID")},
        {"/threats/1/scenario": FULL["threats"][0]["scenario"]},
    ],
    "unknown-replica": [
        {"/replica_coverage/0/inherited_element_pairs/0/replica_id": "ghost"},
        {"/replica_coverage/0/representative_id": "spare-desk"},
        {"/inventory/components/2/replica_of": "ghost"},
    ],
    "missing-divergence-threat": [
        {"/replica_coverage/0/divergence_threat_id": value} for value in (None, "T99")
    ],
    "unknown-phase-referent": [
        {"/abuse_coverage/expected_referents/-": "ghost"},
        {"/abuse_coverage/exclusions/0/referent": "ghost"},
    ],
    "unknown-row-referent": [
        {"/stride_considerations/0/element_id": "ghost"},
        {"/phantom_considerations/0/element_id": "ghost"},
        {"/composition_considerations/0/referents/-": "ghost"},
    ],
    "exclusion-without-reason": [
        {"/abuse_coverage/exclusions/0": "Saved ticket"},
        {"/abuse_coverage/exclusions/0/reason": " "},
    ],
    "phase-not-complete": [
        {"/traditional_coverage/considered_referents/0": DROP},
        {"/operational_coverage/gaps": ["Power loss was not looked at."]},
        {"/abuse_coverage/expected_referents": [], "/abuse_coverage/considered_referents": []},
    ],
    "operational-phase-skipped": [
        {"/operational_coverage": DROP},
        status("operational", "operational_events_complete", "not_applicable"),
    ],
    "abuse-phase-absent": [{"/abuse_coverage": DROP, "/qa/abuse_cases_complete": None}],
    "phase-without-rows": [{"/abuse_considerations": DROP}, {"/operational_considerations": []}],
    "missing-source-class": [{"/operational_considerations/3": DROP}],
    "unknown-stride-element": [{"/stride_coverage/expected_elements/-": "public-web"}],
    "stride-letters": [
        {"/stride_coverage/expected_considerations/0/letters": ["S"]},
        {
            "/stride_coverage/expected_considerations/0": lambda it: (
                it | {"element_type": "actor", "letters": ["S", "R"]}
            )
        },
        {"/stride_coverage/expected_considerations": lambda items: [*items, items[0]]},
    ],
    "stride-rows": [
        {"/stride_considerations/0": DROP},
        {"/stride_considerations": DROP},
        {"/stride_considerations": lambda rows: [*rows, rows[0]]},
        {"/stride_considerations": lambda rows: [*rows, rows[-1] | {"letter": "E"}]},
    ],
    "stride-silent-remainder": [
        without("shopper"),
        {"/replica_coverage": []},
        {"/inventory/data_flows/-": {"id": "", "from": "shopper", "to": "ticket-desk"}},
    ],
    "stride-element-lists": [
        {"/stride_coverage/considered_elements/0": DROP},
        {"/stride_coverage/expected_elements": []},
        {"/stride_coverage/remaining_elements": ["shopper"]},
    ],
    "stride-counts": [{"/stride_coverage/rows_expected": 1}, {"/stride_coverage/rows_written_total": 1}],
    "stride-not-complete": [
        UNFINISHED,
        UNFINISHED | ADMITTED | {"/qa/stride_considered": True},
        {"/stride_coverage/complete": False},
    ],
    "stride-remainder": [
        UNFINISHED | ADMITTED,
        UNFINISHED | ADMITTED | {"/stride_coverage/expected_considerations": lambda items: items[:-1]},
    ],
    "llm-subset-skipped": [NO_SUBSET],
    "unknown-phantom-element": [{"/phantom_coverage/complete_elements/-": "ghost"}],
    "phantom-letter": [{"/phantom_considerations/0/letter": "S"}],
    "phantom-not-complete": [
        {"/phantom_considerations/0": DROP},
        {"/phantom_coverage/complete_elements": []},
        {"/phantom_coverage/expected_elements": []},
        {"/phantom_coverage/missing/-": {"element_id": "hosted-model", "letters": ["B"]}},
    ],
    "unknown-path-referent": [{"/composition_coverage/expected_paths/0/referents/-": "ghost"}],
    "composition-partition": [
        {"/composition_coverage/considered_paths/0": DROP},
        {"/composition_coverage/considered_paths/-": "path-other"},
        {"/composition_coverage/remaining_paths": ["path-hosted-model"]},
    ],
    "unknown-path": [{"/composition_considerations/0/path_id": "path-other"}],
    "composition-not-complete": [
        {
            "/composition_coverage/considered_paths/1": DROP,
            "/composition_coverage/remaining_paths": ["path-hosted-model"],
        },
        {
            "/composition_coverage/expected_paths": [],
            "/composition_coverage/considered_paths": [],
            "/composition_considerations": [],
        },
    ],
    "row-off-path": [
        {"/composition_considerations/0/referents/1": "ticket-archive"},
        {"/composition_considerations/0/diagram_referent": "saved-ticket"},
    ],
    "system-mismatch": [{"/system_id": "ledger"}],
    "divergence-threat-elsewhere": [{"/replica_coverage/0/divergence_threat_id": "T1"}],
    "repeated-source": [{"/source_manifest/entries": lambda entries: [*entries, entries[0]]}],
    "unsourced-severity": [
        {"/review_context/supplied_severity/source": source} for source in ("claim-ghost", "my own estimate")
    ],
    "sources-not-bound": [{"/qa/source_refs_bound": False}],
    "joined-persona": [
        {"/threats/1/srf/persona": "model-provider"},
        {"/threats/1/srf/join/crosswalk_id": None},
        {
            "/threats/1/srf/persona": "model-provider",
            "/threats/1/srf/join": {
                "matched": True,
                "external_ref": {"external_id": "directpromptinjection"},
            },
        },
    ],
    "path-without-row": [{"/composition_considerations/0": DROP}],
    "manifest-value": [
        {f"/source_manifest/entries/0/{field}": value}
        for field, value in (
            ("canonical_url", "example.org"),
            ("retrieved_at", "2026-13-01"),
            ("content_sha256", "abc"),
        )
    ],
    "unknown-source": [
        {f"{REF}/source_id": "capec"},
        {"/threats/0/vertical/obligations/0/source_id": "memory"},
    ],
    "catalog-version": [{f"{REF}/catalog_version": "2"}],
    "unknown-affected-referent": [
        {f"{REF}/affected_referents": ["ghost"]},
        {f"{REF}/applicability_evidence/component_referent": "ghost"},
    ],
    "unsupported-mapping": [{f"{REF}/affected_referents": []}, {f"{REF}/evidence_refs": []}],
    "cve-without-evidence": [
        {f"{REF}/source_id": "CVE", f"{REF}/applicability_evidence": DROP},
        *(
            {f"{REF}/applicability_evidence/version": each}
            for each in (" ", "N/A", "?", "latest", "version unknown")
        ),
        {f"{REF}/applicability_evidence/supplier": "Not specified"},
    ],
    "srf-without-track-b": [NO_TRACK_C | {"/chain_meta/track_b_applied": False}],
    "layer-coverage": [
        {"/layer_coverage/considered_layers/0": DROP},
        {"/layer_coverage/remaining_layers": ["L1"]},
        {"/layer_coverage/considered_layers/0": DROP, "/layer_coverage/remaining_layers": ["L1"]},
        {"/layer_coverage/expected_layers": [], "/layer_coverage/considered_layers": []},
    ],
    "srf-unassigned": [
        {"/threats/0/srf/persona": None},
        {"/threats/0/srf/layer": DROP},
        {"/threats/1/srf": {}},
    ],
    "unknown-persona": [{"/threats/0/srf/persona": "developer"}],
    "unknown-slug": [
        {"/threats/0/srf/join/ai_exchange_slug": "dsgai02"},
        {"/threats/0/citations/ai_exchange_slug": "promptinjection"},
    ],
    "copied-persona": [
        {"/threats/0/srf/persona": "model-provider"},
        {"/review_context/operating_model": "On-premises"},
        {"/threats/0/srf/join/ai_exchange_slug": None},
    ],
    "track-c-prerequisites": [
        status("layer", "srf_layer_coverage_complete", "incomplete"),
        {"/review_context/vertical_ids": []},
        {"/vertical_context/source_rows": [], "/threats/0/vertical/acceptance_authority": None},
    ],
    "unsourced-obligation": [
        {"/threats/0/vertical/control_candidates": ["Encrypt it."]},
        {"/threats/0/vertical/obligations/0/source_id": DROP},
        {"/threats/0/vertical/obligations/0/applicability_evidence": [" "]},
    ],
    "unsourced-authority": [{"/threats/0/vertical/acceptance_authority": "The board"}],
    "false-artifact-only": [
        {"/review_context/profile": "artifact-only", "/traditional_coverage/operator_confirmation": "Yes."}
        | status("traditional", "traditional_phase_complete", "not_applicable")
    ],
    "required-phase-skipped": [
        NO_SUBSET | {"/inventory/llm_components": []},
        status("composition", "composition_complete", "not_applicable"),
        NO_CONSTRAINTS | {"/operational_coverage": DROP},
    ],
    "missing-report": [{"/report": DROP, "/qa/report_present": False}, {"/report/markdown": "\n"}],
    "report-omits-id": [
        report("| T1 |", "| T100 |"),
        report("| T1 |", "| <!-- T1 --> |"),
        report("- ctl-tls", "<!--\n\n- ctl-tls\n-->"),
        report("- ctl-tls", "- ctl-tls-edge"),
        report("- pos-public-web", "") | {"/qa/report_present": False},
    ],
    "threat-not-in-table": [
        report(T5_ROW, "\nT5 is left to the reader."),
        report(T5_ROW, f"```\n{T5_ROW}\n```"),
    ],
    "ragged-table": [report("| T5 |", "| T5 | more |"), report(T5_ROW, "| T5 |")],
    "scattered-threats": [{"/threats/2/diagram_referent": "new-ticket"}],
    "self-signed": [{"/report/reviewer": "A. Reviewer"}, {"/chain_meta/reviewer": "the model"}],
    "qa-phase-flag": [
        {"/qa/traditional_phase_complete": None},
        {"/qa/phantom_b_complete": False},
        {"/abuse_coverage/status": "incomplete"},
        {"/qa/srf_layer_coverage_complete": False},
        {"/abuse_coverage": DROP, "/review_context/prohibited_outcomes": []},
    ],
    "qa-false-claim": [
        {"/review_order": DROP},
        {"/threats/0/action/detail": ""},
        {
            "/inventory/data_flows/1/crosses_boundary": "vault",
            "/inventory/data_flows/1/from": "ticket-archive",
        }
        | {"/inventory/data_flows/1/to": "shopper"},
        {"/inventory/components/1/replica_of": "ticket-desk"},
        NO_TRACK_C | {"/qa/vertical_join_valid": True},
    ],
}

# Edits that look like faults and are none.
SOUND = [
    {"/existing_controls/0/coverage_referents": [], "/existing_controls/0/coverage_basis": "badge_only"},
    NO_TRACK_C
    | status("layer", "srf_layer_coverage_complete", "incomplete")
    | {"/chain_meta/track_b_applied": False},
    divergence_row(),
    divergence_row(expected="spare-desk", considered="spare-desk"),
    {"/system_id": "HelpDesk"},
    {"/composition_considerations/0/diagram_referent": "ticket-text"},
    {"/review_context/supplied_severity/source": "The operator (claim-operator)"},
    {"/threats/1/srf/persona": "model-provider", "/threats/1/srf/join/matched": False},
    {"/notes": {"anything": [1]}, "/threats/0/extra": None},
    {"/threats/0/diagram_referent": "NEW_TICKET", "/threats/0/attacker_position": "Pos Public Web"},
    {"/threats/0/stride": ["E"]},
    {
        "/threats/0/action": {
            "type": "transfer",
            "detail": "The vendor's contract.",
            "control_point": "hosted-model",
        }
    },
    {"/threats/0/action/control_point": "support-office"},
    {"/threats/0/importance/factors": [], "/threats/0/importance/needs_input": ["Who may file tickets?"]},
    {"/representation/version": "unknown", "/representation/source_id": DROP},
    {"/adversary/positions/1/zone": "ticket-archive"},
    {"/inventory/trust_boundaries/-": {"id": "world", "name": "World", "contains": ["public-web"]}},
    {"/existing_controls": [], "/none_drawn": True},
    {"/existing_controls/0/coverage_referents": [], "/existing_controls/0/coverage_basis": "unknown"},
    {"/control_absences/0/expected_referent": "shopper"},
    {"/stride_considerations/0/evidence_refs": ["claim-operator"]},
    {"/stride_considerations": lambda rows: rows[::-1]},
    {"/review_order": DROP, "/qa/review_order_complete": False},
    {"/review_order/0/reason": "Reachable from outside. This is not a claim of severity."},
    without("shopper") | {"/out_of_scope": [{"id": "shopper", "rationale": "Not ours."}]},
    without("shopper")
    | {"/traditional_coverage/exclusions/-": {"referent": "shopper", "reason": "Not ours."}},
    {"/abuse_coverage/expected_referents/-": "saved-ticket"},
    {
        "/abuse_coverage/expected_referents/-": "shopper",
        "/abuse_coverage/exclusions/-": "shopper: makes no decision",
    },
    {"/abuse_coverage/gaps": ["Refunds."]} | status("abuse", "abuse_cases_complete", "incomplete"),
    {"/phantom_considerations/0": DROP} | status("phantom", "phantom_b_complete", "incomplete"),
    {
        "/operational_considerations/0/source_class": DROP,
        "/operational_considerations/0/id": "op-Adversarial-1",
    },
    {"/source_manifest/entries/0/retrieved_at": "2026-03-04T05:06:07Z"},
    {f"{REF}/status": "candidate", f"{REF}/applicability_evidence/version": "unknown"},
    {f"{REF}/evidence_refs": ["The vendor's advisory."]},
    {
        "/threats/0/srf/persona": "clinical-data-steward",
        "/threats/0/srf/join/copied_from_threats_json": False,
    },
    {"/threats/1/srf": None},
    {"/layer_coverage/gaps": ["The vendor's side of L5 is not drawn."]},
    {"/vertical_context": {"source_ids": ["duties"]}, "/threats/0/vertical/acceptance_authority": None},
    {"/qa/report_present": False},
    report("| T1 |", "| __T1__ |"),
    report("| T1 |", "| [T1](#t1): forged tickets |"),
    report("- ctl-tls", "- _ctl\\-tls_\u2014transport"),
    report("| mitigate |", "| a \\| b, `c|d` |"),
    report("| mitigate |", "| hides text after <!-- |"),
    report("\n", "\r\n"),
    report("\n## new-ticket", "\n| Id | Rank |\n|-|-|\n| T4 | 1 |\n| T1 | 2 |\n| T5 | 3 |\n\n## new-ticket"),
]
