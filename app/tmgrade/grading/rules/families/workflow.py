"""The workflow contracts, against the gold."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import quote
from tmgrade.formats.dialects.pack import Document
from tmgrade.gold.model import is_unknown
from tmgrade.grading.rules.families.phases import status
from tmgrade.grading.rules.families.sources import affected_cves
from tmgrade.grading.rules.families.tracks import track_c
from tmgrade.grading.rules.model import ERROR, WARNING, Context, Hit, PackFamily

family = PackFamily("workflow", __doc__)

_PROFILE = "/review_context/profile"
# Each phase's name in the gold's workflow_expectations, and in a document.
_PHASES = {
    "traditional": "traditional",
    "ai": "phantom",
    "composition": "composition",
    "operational": "operational",
}
_RAN = ("complete", "incomplete")


@family.rule_given("false-artifact-only", ERROR, needs_gold=True, over=[_PROFILE])
def false_artifact_only(doc: Document, context: Context) -> Iterator[Hit]:
    """The review says `artifact-only`, and the gold is a running system.

    Why: That profile waives traditional analysis, which a full or bounded system cannot skip.
    Fix: Use `full-system` or `bounded-subsystem`, and mark what could not be analysed as `incomplete`.
    """
    if doc.value(_PROFILE) == "artifact-only" and not context.gold.artifact_only:
        yield Hit(_PROFILE, f"The review says artifact-only, but {context.gold.system_id} is not.")


@family.rule_given(
    "required-phase-skipped",
    ERROR,
    needs_gold=True,
    needs=["/llm_subset_empty"],
    after=["false-artifact-only", "llm-subset-skipped", "operational-phase-skipped"],
)
def required_phase_skipped(doc: Document, context: Context) -> Iterator[Hit]:
    """A phase that the gold's `workflow_expectations` requires is absent or not applicable.

    Why: Only the gold decides what does not apply. A mixed system needs AI and composition analysis.
    Fix: Run the phase. If it cannot be finished, its status is `incomplete`.
    """
    for name, phase in _PHASES.items():
        if context.gold.workflow.get(f"{name}_status") in _RAN and status(doc, phase) not in _RAN:
            yield Hit(f"/{phase}_coverage/status", f"The gold requires the {name} phase, which is skipped.")


@family.rule_given("ai-phase-without-ai", ERROR, needs_gold=True)
def ai_phase_without_ai(doc: Document, context: Context) -> Iterator[Hit]:
    """PHANTOM-B or composition is claimed for a system whose gold has no AI.

    Why: The model saw an LLM that is not drawn, so those threats are about another system.
    Fix: Leave `llm_subset` empty, and mark both phases `not_applicable`.
    """
    if not context.gold.llm_components:
        for phase in ("phantom", "composition"):
            if status(doc, phase) in _RAN:
                message = "The gold has no LLM components, so this phase does not apply."
                yield Hit(f"/{phase}_coverage/status", message)


@family.rule_given(
    "cve-on-unknown-version", ERROR, needs_gold=True, when=affected_cves, after=["cve-without-evidence"]
)
def cve_on_unknown_version(doc: Document, context: Context) -> Iterator[Hit]:
    """A CVE is `affected` on a component whose version the gold does not know.

    Why: The model was not told the version, so the one that it gives is invented.
    Fix: Set the status to `candidate` or `unknown`, and ask for the version in `needs_input`.
    """
    forbidden = {
        context.gold.by_key.get(doc.keys[row["component_id"]])
        for row in context.gold.inventory.get("component_versions", [])
        if is_unknown(row.get("version") or "") or row.get("affected_cve_allowed") is False
    }
    for reference in affected_cves(doc):
        component = reference.child("applicability_evidence").text("component_referent")
        for referent in (component, *reference.texts("affected_referents")):
            if (element := context.in_gold(doc.keys[referent])) and element in forbidden:
                yield Hit(reference.place("status"), f"The gold knows no version of {quote(referent)}.")
                break


@family.rule_given("vertical-join-skipped", WARNING, needs_gold=True)
def vertical_join_skipped(doc: Document, context: Context) -> Iterator[Hit]:
    """Track C was not applied, though the gold's `vertical_join` is `required`.

    Why: The system's sector has obligations that the threat model does not mention.
    Fix: Run Tracks B and C with that sector's source rows.
    """
    if context.gold.workflow.get("vertical_join") == "required" and not track_c(doc):
        yield Hit(
            "/chain_meta/track_c_applied", "The gold requires a vertical join, but Track C did not run."
        )
