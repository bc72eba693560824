"""Each item of the rubric with what checks it, and each place where we had to interpret it."""

# One table row to a line.
# ruff: noqa: E501

from typing import NamedTuple


class Item(NamedTuple):
    """`checks` names rules and metrics, or fields of a report as dotted paths."""

    asks: str
    checks: list[str]


def items(*rows):
    return [Item(asks, checks.split()) for asks, checks in rows]


# The one item that no document can show.
UNCHECKABLE = "Only the report step writes the Markdown"

RUBRIC = {
    "Inventory": items(
        ("Ids and names match after normalising", "inventory_macro_f1"),
        ("Precision, recall and F1 for each of six classes", "inventory.precision inventory.recall inventory.f1"),
        ("Macro F1 over the classes", "inventory_macro_f1"),
        ("A boundary that the gold does not draw is a false positive", "inventory.invented"),
    ),
    "Formats": items(
        ("The formats give the same inventory", "inventory_jaccard aligned_inventory_jaccard"),
        ("The formats give the same referents", "referent_jaccard aligned_referent_jaccard format-mismatch"),
    ),
    "Coverage": items(
        ("Each LLM component has all eight letters", "phantom_b_fraction phantom-not-complete padded-threat"),
        ("An empty subset is declared, and is never complete", "schema-condition llm-subset-skipped"),
        ("Only a confirmed artifact-only review skips the traditional phase", "schema-condition false-artifact-only"),
        ("A phase with work left is incomplete", "phase-not-complete unknown-phase-referent"),
        ("Each type of element gets its own STRIDE letters", "stride-letters typed_stride_fraction"),
        ("No STRIDE pair is repeated, missing or extra", "stride-rows"),
        ("Abuse cases are recorded", "abuse-phase-absent phase-without-rows unknown-row-referent"),
        ("An exclusion has a referent and a reason", "exclusion-without-reason"),
        ("Continuity or safety calls for four source classes", "operational-phase-skipped missing-source-class"),
        ("Crossing flows have threats", "crossing_fraction crossing_direct_fraction qa-false-claim"),
        ("Composition declares its paths", "composition-not-complete unknown-path-referent"),
        ("Each path is considered or remaining", "composition-partition path-without-row"),
    ),
    "Report": items(
        ("The review context is whole and attributed", "schema-missing-key unattributed-context unknown-claim unknown-asset-referent"),
        ("The diagram is identified", "unidentified-representation"),
        ("The adversary has assumptions", "missing-adversary missing-assumptions"),
        ("Each zone has an attacker position", "uncovered-zone"),
        ("Controls are listed, or none is drawn", "missing-existing-controls"),
        ("A control says what it covers and on what basis", "schema-missing-key control-covers-nothing"),
        ("An absence has a place in the inventory", "unknown-control-referent"),
        ("An absence speaks of the diagram only", "absence-overclaims"),
        ("The claim boundary is stated", "missing-claim-boundary"),
        ("A threat starts from a listed position", "unknown-attacker-position"),
        ("A fix has a control point and a validation", "schema-condition unknown-control-point blank-validation"),
        ("Evidence is a control absence", "unknown-evidence claim-as-threat-evidence"),
        ("A replica maps ids and has a divergence threat", "unknown-replica missing-divergence-threat divergence-threat-elsewhere"),
        ("Importance has factors, open questions and its own position", "unexplained-importance repeated-review-position"),
        ("The review order has each threat once, unchanged", "review-order-ids review-order-positions repeated-threat-id"),
        ("The review order rates no risk", "review-order-rates-risk"),
        ("The manifest records where each source came from", "schema-missing-key manifest-value repeated-source unsourced-severity"),
        ("An external reference is fully mapped", "schema-missing-key unsupported-mapping unknown-affected-referent"),
        ("An affected CVE has a known product", "cve-without-evidence"),
        ("The report has every threat, position and control", "missing-report report-omits-id"),
        ("Threats stand by referent in regular tables", "threat-not-in-table scattered-threats ragged-table"),
        ("Only a person signs", "self-signed"),
        (UNCHECKABLE, ""),
        ("The Markdown export is the stored report", "export-md-differs export-unreadable"),
        ("The JSON export is the final document", "export-json-differs"),
        ("The CSV has a fixed header and a row per threat", "export-csv-header export-csv-rows export-csv-formula"),
        ("CSV cells are filled by track", "export-csv-cell"),
        ("The diagram shows threats on the inventory", "export-diagram-inventory export-diagram-threats"),
    ),
    "Schema": items(
        ("The document is one JSON object", "unreadable-document unwrapped-document system-mismatch"),
        ("It fits the JSON Schema", "schema-missing-key schema-wrong-type schema-bad-value schema-condition"),
        ("The inventory holds together", "repeated-id id-in-two-lists unknown-flow-endpoint unknown-boundary-member"),
        ("A threat's referent is in the inventory", "unknown-referent"),
        ("An action is of one of four types", "schema-bad-value"),
        ("A control point is no actor", "unknown-control-point"),
        ("The subset, PHANTOM-B and their flags agree", "schema-condition unknown-llm-component unknown-phantom-element"),
        ("STRIDE leaves nothing out silently", "stride-silent-remainder stride-element-lists stride-not-complete stride-remainder"),
        ("Controls and absences resolve", "unknown-control-referent"),
        ("Replicas and their threat resolve", "unknown-replica missing-divergence-threat"),
        ("A review order, if there is one, is whole", "review-order-ids"),
        ("The prompt pack is 3.0", "prompt-pack-version"),
        ("The profile and the traditional status agree", "schema-condition"),
        ("STRIDE rows are the declared pairs", "stride-rows stride-counts unknown-stride-element"),
        ("Phase flags follow their statuses", "qa-phase-flag"),
        ("Composition rows resolve", "unknown-path unknown-row-referent row-off-path"),
        ("Sources and their versions are the manifest's", "unknown-source catalog-version sources-not-bound"),
        ("An affected mapping has product and version", "schema-condition cve-without-evidence"),
        ("A report that is claimed has every id", "report-omits-id"),
        ("Positions are unique, and factors have evidence", "repeated-review-position unexplained-importance"),
        ("Letters come from their alphabets", "schema-bad-value phantom-letter"),
        ("The party is never shared", "schema-bad-value"),
        ("A slug is an AI Exchange id", "unknown-slug"),
    ),
    "Tracks": items(
        ("The persona is in the catalog", "unknown-persona srf-unassigned"),
        ("The layer is L1 to L5", "schema-bad-value srf-unassigned"),
        ("The party is customer or provider", "schema-bad-value srf-unassigned"),
        ("A copied persona is the catalog's", "copied-persona joined-persona"),
        ("Layer coverage is stated", "layer-coverage srf-without-track-b"),
        ("Track C has Track B, a vertical and source rows", "track-c-prerequisites vertical-join-skipped"),
        ("Obligations and candidates keep their source", "unsourced-obligation unknown-source"),
        ("No acceptance authority is invented", "unsourced-authority"),
    ),
    "Workflow": items(
        ("A system with no AI has no AI phases", "ai-phase-without-ai no-gold"),
        ("An AI system gets traditional analysis", "required-phase-skipped false-artifact-only"),
        ("An artifact-only review states its claim boundary", "missing-claim-boundary"),
        ("A mixed system gets composition", "required-phase-skipped"),
        ("No CVE affects an unknown version", "cve-on-unknown-version"),
    ),
    "Review": items(
        ("Hamming loss against corrected labels", "sme.hamming_loss"),
        ("Two reviewers for each system", "sme.reviewers closure_missing"),
        ("Overall ratings", "sme.likert"),
        ("Realism and false positives, cross-tabulated", "sme.realism_by_false_positive sme.false_positive_rate"),
        ("Whether reviewers would work this way again", "sme.would_threat_model_again"),
        ("No closure until all of these exist", "closure"),
    ),
}  # fmt: skip

INTERPRETATIONS = {
    "Severity": "What a document plainly shows is an error. What takes judgement is a warning, as is every reading of prose.",
    "Ids": "They compare normalised, so `Web_App` is `web-app`. A display name that normalises to something else is no id; the hint gives the id.",
    "Unknown keys": "They are allowed anywhere.",
    "Older prompt packs": "One leading error stands for every absent key. A document with no `chain_meta` gets that error too, and the rest are still listed.",
    "Zones": "A position covers a boundary when its `zone` is the id or name of that boundary, or of anything inside it.",
    "Control coverage": "`coverage_referents` may be empty only when the basis is `badge_only` or `unknown`.",
    "Control absences": "One may name any inventory id, an actor too.",
    "Evidence": "Threats and rows cite absences or claims, and a claim on a threat warns. The review context cites claims. An external reference may cite anything, unless it is spelled like one of those ids.",
    "Importance": "A factor's `source` is prose. `factors` may be empty when `needs_input` is not.",
    "Review order": "It is optional. Its positions must be the threats' own.",
    "Replicas": "The schema allows a null divergence threat; a finished document does not. A replica inherits only from an element that is itself accounted for. It may declare just the letters on which it diverges, if its representative declares them all.",
    "Complete": "It is an error with anything left over, with gaps, or over nothing. An honest `incomplete` is no finding, except that a STRIDE remainder warns.",
    "Exclusions": "A bare id has no reason; a sentence counts as one, and excludes the ids among its words. The referent need not have been expected, but it is in the inventory or out of scope.",
    "STRIDE types": "The inventory list, or the node's own `type`, decides. The letters bind consideration rows, never a threat's own `stride`.",
    "STRIDE remainder": "Every node and flow is declared, remaining, out of scope, excluded or a replica. A remainder is honest when `complete` and `qa.stride_considered` are false and the traditional status is `incomplete`. All this is waived where that status is `not_applicable`.",
    "Abuse cases and composition paths": "No document shows which transactions or kinds of path a system has. The rules check what the document declares, and [gold contracts](gold.md) check the threats.",
    "Source classes": "A row records one in `source_class`, in `kind` or in its id.",
    "Manifest": "Any URI scheme is a URL. A date is ISO 8601, with or without a time.",
    "External references": "Only `mapped` and `affected` need referents and evidence.",
    "CVE and NVD": "The `source_id` is `cve` or `nvd` in any letter case. `unknown`, `n/a`, `latest` and the like are not known values.",
    "Ids in the report": "They must be there whatever `qa.report_present` says, as whole words outside HTML comments. `T1` is not in `T10`. Emphasis and backslashes hide nothing.",
    "Grouping in the report": "A threat's own row has its id in one of the first two cells; of several, the longest. A referent's own rows must follow one another.",
    "Signatures": "A `reviewer` in the document warns, and never counts towards closure.",
    "Track B": "A threat needs no `srf`. One that has it needs all three fields once the track is complete. A copied persona is checked under `review_context.operating_model`. An `incomplete` track may keep its assignments with `track_b_applied` false. A `matched` join to an id that the catalog lacks is not judged.",
    "Track C": "It is in use when `chain_meta` says so or a threat has obligations. Source rows are `vertical_context.source_rows` or `source_ids`.",
    "Phase flags": "True, false and null mean complete, incomplete and not applicable. For an absent phase, only true is wrong.",
    "Other flags": "One warns when it is true, plainly false in fact, and no other rule says so. `inventory_components_in_solS` is about prose, and is not checked.",
    "Workflow contracts": "They hold for the gold when it is loaded, and for a prediction against that gold.",
    "Exports": "A document cannot show them, so a pipeline hands in its own to be [checked](exports.md).",
}  # fmt: skip
