"""Sources and CVE evidence."""

import re
from collections.abc import Iterator
from datetime import datetime

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.text.words import lacking
from tmgrade.formats.dialects.pack import Document
from tmgrade.gold.model import is_unknown
from tmgrade.grading.rules.model import ERROR, WARNING, Hit, PackFamily
from tmgrade.grading.rules.references import CLAIMS, ELEMENTS, SOURCES, THREAT, unknown

family = PackFamily("sources", __doc__)

REFERENCE = f"{THREAT}/external_refs/*"
_ENTRY = "/source_manifest/entries/*"
_SEVERITY_SOURCE = "/review_context/supplied_severity/source"
_SOURCE_IDS = (
    f"{REFERENCE}/source_id",
    "/vertical_context/source_rows/*/source_id",
    f"{THREAT}/vertical/obligations/*/source_id",
    f"{THREAT}/vertical/control_candidates/*/source_id",
)
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:/*[^\s/]\S*")
_SHA256 = re.compile(r"(?:sha-?256:)?[0-9a-f]{64}", re.IGNORECASE)
_NO_VERSION = ("latest", "current", "any")


def affected_cves(doc: Document) -> list[JsonObject]:
    """The references that say a CVE or NVD entry affects the system."""
    return [
        reference
        for reference in doc.nodes(REFERENCE)
        if reference.text("status") == "affected" and reference.key("source_id") in ("cve", "nvd")
    ]


def _is_date(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


@family.rule("manifest-value", WARNING, over=[_ENTRY])
def manifest_value(doc: Document) -> Iterator[Hit]:
    """A manifest entry's URL, retrieval date or content hash is not one.

    Why: These three let a reader fetch the same source again and see that it has not changed.
    Fix: Have the pipeline fill in a URI of any scheme, an ISO 8601 date and a SHA-256 in hex.
    """
    for entry in doc.nodes(_ENTRY):
        for field, what, is_one in (
            ("canonical_url", "URI", _URI.fullmatch),
            ("retrieved_at", "ISO 8601 date", _is_date),
            ("content_sha256", "SHA-256 hash", _SHA256.fullmatch),
        ):
            if not is_one(text := entry.text(field)):
                yield Hit(entry.place(field), f"{quote(text)} is no {what}.")


@family.rule("repeated-source", WARNING, over=[_ENTRY], needs=SOURCES.paths)
def repeated_source(doc: Document) -> Iterator[Hit]:
    """Two entries of the manifest have the same `source_id`.

    Why: A reference to that id could mean either version or hash.
    Fix: List each source once, and give a second edition an id of its own.
    """
    if len(SOURCES.of(doc).spelling) == len(doc.columns[_ENTRY]):
        return
    seen = set()
    for entry in doc.nodes(_ENTRY):
        if (key := entry.key("source_id")) in seen:
            yield Hit(entry.place("source_id"), f"The manifest lists {quote(entry.text('source_id'))} again.")
        seen.add(key)


@family.rule("unsourced-severity", WARNING, over=[_SEVERITY_SOURCE], needs=[*CLAIMS.paths, *SOURCES.paths])
def unsourced_severity(doc: Document) -> Iterator[Hit]:
    """`supplied_severity.source` names neither a claim nor a source of the manifest.

    Why: The model may only pass on a severity that it was given. One that cites nothing may be its own.
    Fix: Cite an id from `review_context.claim_evidence` or the manifest, or set `supplied_severity` to null.
    """
    ids = {text for path in (*CLAIMS.paths, *SOURCES.paths) for text in doc.strings(path) if text.strip()}
    for pointer, text in doc.cells(_SEVERITY_SOURCE):
        if lacking(text, ids) == ids:
            yield Hit(pointer, f"{quote(text)} names no claim and no source of the manifest.")


@family.rule("unknown-source", ERROR, over=_SOURCE_IDS, needs=SOURCES.paths)
def unknown_source(doc: Document) -> Iterator[Hit]:
    """An external reference, obligation or source row names a source that is not in the manifest.

    Why: Only the manifest shows that the run was given the source, and did not cite it from memory.
    Fix: Use a `source_id` from `source_manifest.entries`, or drop the reference.
    """
    return unknown(doc, SOURCES, *_SOURCE_IDS)


@family.rule("catalog-version", ERROR, over=[REFERENCE], needs=[f"{_ENTRY}/catalog_version"])
def catalog_version(doc: Document) -> Iterator[Hit]:
    """An external reference has another `catalog_version` than its source has in the manifest.

    Why: Entries are renumbered and reworded between versions of a catalog.
    Fix: Copy the version from the manifest entry.
    """
    versions: dict[str, dict[str, None]] = {}
    for entry in doc.nodes(_ENTRY):
        versions.setdefault(entry.key("source_id"), {})[entry.text("catalog_version").strip()] = None
    for reference in doc.nodes(REFERENCE):
        cited, known = reference.text("catalog_version").strip(), versions.get(reference.key("source_id"))
        if known and cited not in known:
            message = f"The version is {quote(cited)}, but the manifest has {quote(next(iter(known)))}."
            yield Hit(reference.place("catalog_version"), message)


@family.rule("unknown-affected-referent", ERROR, over=[REFERENCE], needs=ELEMENTS.paths)
def unknown_affected_referent(doc: Document) -> Iterator[Hit]:
    """An external reference applies to something that the inventory does not list.

    Why: A weakness matters only at the element that has it.
    Fix: Use inventory ids in `affected_referents` and `component_referent`.
    """
    paths = (f"{REFERENCE}/affected_referents/*", f"{REFERENCE}/applicability_evidence/component_referent")
    return unknown(doc, ELEMENTS, *paths)


@family.rule("unsupported-mapping", ERROR, over=[REFERENCE])
def unsupported_mapping(doc: Document) -> Iterator[Hit]:
    """An external reference that is `mapped` or `affected` names no referents or no evidence.

    Why: Those two statuses assert that the entry applies to this system.
    Fix: Fill in `affected_referents` and `evidence_refs`, or set the status to `candidate`.
    """
    for reference in doc.nodes(REFERENCE):
        if (status := reference.text("status")) in ("mapped", "affected"):
            for field in ("affected_referents", "evidence_refs"):
                if not reference.items(field):
                    yield Hit(reference.place(field), f"The reference is {status}, but {field} is empty.")


@family.rule("cve-without-evidence", ERROR, when=affected_cves)
def cve_without_evidence(doc: Document) -> Iterator[Hit]:
    """A CVE or NVD reference says `affected` without a known supplier, product and version.

    Why: A CVE applies to particular versions of a particular product. Anything less is a guess.
    Fix: Give all three in `applicability_evidence`, or set the status to `candidate` or `unknown`.
    """
    for reference in affected_cves(doc):
        evidence = reference.child("applicability_evidence")
        vague = [
            field
            for field in ("supplier", "product", "version")
            if is_unknown(evidence.text(field))
            or "unknown" in evidence.key(field).split("-")
            or evidence.key(field) in _NO_VERSION
        ]
        if vague:
            message = f"{quote(reference.text('external_id'))} is affected with no known {listing(vague)}."
            yield Hit(evidence.place(vague[0]), message)
