"""SARIF 2.1: each result is a threat, and takes from its rule what it does not say itself."""

import re
from contextlib import suppress
from functools import cached_property

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.view import JsonObject, JsonRoot
from tmgrade.core.text.phrasing import plural, snippet
from tmgrade.core.vocabulary import STRIDE, ThreatSeverity
from tmgrade.formats.diagrams.readers.sketch import identifier
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.prose import without_remedy
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import beside_stride, severity_of, stride_letters, words_of
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import borrowed, first, lines, values

_LEVELS: dict[str, ThreatSeverity] = {"error": "high", "warning": "medium", "note": "low"}
# The CVSS bands, in which code scanning reads `security-severity`.
_BANDS: dict[ThreatSeverity, float] = {"critical": 9, "high": 7, "medium": 4, "low": 0.1}
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")
_MOST_PLACEHOLDERS = 100
_LONGEST_ARGUMENT = 1000
_NOTHING = JsonRoot({})


def _recognises(document: JsonObject) -> bool:
    named = "sarif" in document.text("$schema").lower() or document.text("version").startswith("2.1")
    runs = document.rows("runs")
    return "runs" in document.raw and (named or any(run.child("tool").is_object for run in runs))


def _read(document: JsonObject) -> ThreatModel:
    collector, cleared = Collector(document), 0
    for row in collector.objects(document, "runs"):
        if any(each.raw.get("executionSuccessful") is False for each in row.rows("invocations")):
            raise UnreadableDocumentError(f"The tool's run at {row.pointer} says that it did not succeed.")
        if row.raw.get("results") is None:
            collector.unread(
                f"{row.pointer} has no list of results, which in SARIF means that none were made."
            )
        run = _ToolRun(row)
        for result in collector.objects(row, "results"):
            if _is_cleared(result):
                cleared += 1
            else:
                collector.add(run.threat(result))
    if cleared:
        marks = "passed, informational, not applicable, suppressed or absent"
        collector.left(f"Left out: {plural(cleared, 'result')} marked as {marks}.")
    return collector.model(SARIF.name)


def _is_cleared(result: JsonObject) -> bool:
    """A suppression that is under review or was rejected does not count."""
    suppressions = [each.key("status") for each in result.rows("suppressions")]
    return (
        result.key("kind") in ("pass", "notapplicable", "informational")
        or result.key("baselineState") == "absent"
        or (bool(suppressions) and all(status in ("", "accepted") for status in suppressions))
    )


class _Descriptor:
    """A rule, and the part of the tool that declares it. It is read once for all its results."""

    def __init__(self, row: JsonObject, component: JsonObject) -> None:
        self.row, self.component = row, component

    def template(self, message_id: str) -> str:
        holders = self.row.child("messageStrings"), self.component.child("globalMessageStrings")
        found = (each.child(message_id).text("text") or each.text(message_id) for each in holders)
        return borrowed([next(filter(None, found), "")])

    @cached_property
    def description(self) -> str:
        return borrowed(first(self.row.child(key), "text") for key in ("shortDescription", "fullDescription"))

    @cached_property
    def stride(self) -> str:
        return _stride(self.row, self.row.text("id"), self.row.text("name"))

    @cached_property
    def mitigation(self) -> str:
        """A rule's help says how to fix it, unless it only describes it again."""
        said, remedy = without_remedy(first(self.row.child("help"), "text"))
        is_advice = not any(each in said for each in self.description.splitlines())
        return borrowed(_mitigations(self.row) or [remedy or (said if is_advice else "")])

    @cached_property
    def severity(self) -> ThreatSeverity | None:
        return _severity(self.row)


class _ToolRun:
    def __init__(self, run: JsonObject) -> None:
        components = [run.child("tool").child("driver"), *run.child("tool").rows("extensions")]
        self.rules = [[_Descriptor(row, each) for row in each.rows("rules")] for each in components]
        self.by_id = {rule.row.text("id"): rule for rules in self.rules[::-1] for rule in rules[::-1]}
        self.by_id[""] = _Descriptor(_NOTHING, components[0])
        self.is_tachi = components[0].key("name") == "tachi"
        self.locations = run.rows("logicalLocations")

    def threat(self, result: JsonObject) -> Threat:
        rule, said = self._rule(result), result.child("properties")
        fixes = [first(fix.child("description"), "text") for fix in result.rows("fixes")]
        level = result.key("level") or rule.row.child("defaultConfiguration").key("level") or "warning"
        text, remedy = without_remedy(_message(result, rule) or rule.description)
        return Threat(
            identifier(said) or result.text("guid"),
            title=first(said, "title"),
            text=text,
            mitigation=lines([*_mitigations(result), *fixes, remedy or self._advice(result, text)])
            or rule.mitigation,
            severity=_severity(result) or rule.severity or _LEVELS.get(level),
            stride=_stride(result, result.text("ruleId")) or rule.stride,
            element=self._element(result) or first(said, "component"),
            source=result.pointer,
        )

    def _advice(self, result: JsonObject, text: str) -> str:
        """The mitigation in a message's Markdown: after a label, or all of it, as Tachi writes it."""
        said, remedy = without_remedy(first(result.child("message"), "markdown").replace("**", ""))
        return remedy or (said if self.is_tachi and text.replace("**", "") not in said else "")

    def _rule(self, result: JsonObject) -> _Descriptor:
        """By id, which stays right when a filter shortens the list of rules; else by index."""
        reference = result.child("rule")
        rule_id = result.text("ruleId") or reference.text("id")
        if rule_id and rule_id in self.by_id:
            return self.by_id[rule_id]
        extension = _index(reference.child("toolComponent"), "index", len(self.rules) - 1)
        rules = self.rules[0 if extension is None else extension + 1]
        for holder, key in ((result, "ruleIndex"), (reference, "index")):
            if (index := _index(holder, key, len(rules))) is not None:
                return rules[index]
        return self.by_id.get(rule_id.rpartition("/")[0], self.by_id[""])

    def _element(self, result: JsonObject) -> str:
        for location in result.rows("locations"):
            for logical in location.rows("logicalLocations"):
                index = _index(logical, "index", len(self.locations))
                for each in (logical, _NOTHING if index is None else self.locations[index]):
                    if name := each.text("name") or each.text("fullyQualifiedName"):
                        return borrowed([name])
        return ""


def _index(holder: JsonObject, key: str, length: int) -> int | None:
    index = holder.raw.get(key)
    return index if type(index) is int and 0 <= index < length else None


def _message(result: JsonObject, rule: _Descriptor) -> str:
    message = result.child("message")
    written = first(message, "text") or first(result, "message")
    text = written or rule.template(message.text("id")) or first(message, "markdown")
    arguments = message.items("arguments")
    if written and not arguments:
        return text

    def filled(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][0]
        is_given = int(found[1]) < len(arguments) and isinstance(arguments[int(found[1])], str | int | float)
        return snippet(str(arguments[int(found[1])]), _LONGEST_ARGUMENT) if is_given else found[0]

    return _PLACEHOLDER.sub(filled, text, count=_MOST_PLACEHOLDERS)


def _mitigations(row: JsonObject) -> list[str]:
    return values(row.child("properties"), "mitigation", "mitigations", "remediation", "recommendation")


def _severity(row: JsonObject) -> ThreatSeverity | None:
    said = row.child("properties")
    if stated := severity_of(first(said, "severity", "risk_level", "riskLevel")):
        return stated
    with suppress(KeyError, TypeError, ValueError, OverflowError, StopIteration):
        score = float(said.raw["security-severity"])
        return next(band for band, least in _BANDS.items() if score >= least)
    return None


def _stride(row: JsonObject, *names: str) -> str:
    """A tag or an id counts only where it names a category: the tag `REST` is not four letters."""
    said = row.child("properties")
    stated = ", ".join(values(said, "stride", "stride_category", "strideCategory", "category"))
    labels = [*names, *values(said, "tags"), *(taxon.text("id") for taxon in row.rows("taxa"))]
    found = "".join(stride_letters(label) for label in labels if beside_stride(label) != words_of(label))
    return stride_letters(stated) or "".join(letter for letter in STRIDE if letter in found)


SARIF = JsonDialect("sarif", "SARIF", _recognises, _read)
