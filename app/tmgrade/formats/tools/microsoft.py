"""Microsoft's Threat Modeling Tool, whose .tm7 file is XML with a list of properties for each threat."""

from typing import TYPE_CHECKING

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.jsonio.view import JsonRoot
from tmgrade.core.limits import Limits
from tmgrade.formats.model.dialect import Dialect
from tmgrade.formats.model.prose import without_remedy
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import severity_of, stride_letters
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import borrowed, lines

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MICROSOFT = Dialect("tm7", "Microsoft Threat Modeling Tool")


def read_tm7(text: str, limits: Limits) -> ThreatModel:
    root, collector = _parsed(text, limits), Collector(JsonRoot({}))
    names = {
        _text(shape, "Guid"): _text(each, "Value")
        for shape in root.iterfind("{*}DrawingSurfaceList/*/*/*/{*}Value")
        for each in shape.iterfind("{*}Properties/*")
        if _text(each, "DisplayName") == "Name"
    }
    # A template's own properties are stored under an id.
    labels = {_text(each, "Name"): _text(each, "Label") for each in root.iterfind(".//{*}ThreatMetaDatum")}
    for number, instance in enumerate(root.iterfind("{*}ThreatInstances/*/{*}Value"), 1):
        said = {each.tag.rpartition("}")[2]: (each.text or "").strip() for each in instance}
        said |= {_text(each, "Key"): _text(each, "Value") for each in instance.iterfind("{*}Properties/*")}
        remedies = [
            value for key, value in said.items() if "mitigation" in f"{key} {labels.get(key)}".lower()
        ]
        description, remedy = without_remedy(said.get("UserThreatDescription", ""))
        threat = Threat(
            said.get("Id", ""),
            title=said.get("Title", ""),
            text=description,
            mitigation=lines([*remedies, remedy]),
            severity=severity_of(said.get("Priority", "")),
            stride=stride_letters(said.get("UserThreatCategory", "")),
            element=said.get("InteractionString") or borrowed([names.get(said.get("FlowGuid", ""), "")]),
            source=f"threat {number}",
        )
        collector.add(threat, status=said.get("State", ""))
    about = (
        _text(root, f"MetaInformation/{{*}}{tag}")
        for tag in ("ThreatModelName", "HighLevelSystemDescription")
    )
    return collector.model(MICROSOFT.name, *about)


def _text(holder: "Element", tag: str) -> str:
    return holder.findtext(f"{{*}}{tag}", "").strip()


def _parsed(text: str, limits: Limits) -> "Element":
    from defusedxml import DefusedXmlException, ElementTree

    if text.count("<") > limits.max_values:
        raise LimitError(f"The XML has more than {limits.max_values:,} tags.", limit=limits.max_values)
    try:
        root = ElementTree.fromstring(text.lstrip(), forbid_dtd=True)
    except ElementTree.ParseError as error:
        raise UnreadableDocumentError(f"The .tm7 file is broken: {error}.", line=error.position[0]) from None
    except DefusedXmlException:
        raise UnreadableDocumentError(
            "The .tm7 file declares a document type, which the tool never does."
        ) from None
    level = [root]
    for _ in range(limits.max_depth):
        level = [child for each in level for child in each]
    if level:
        raise LimitError(f"The XML is nested more than {limits.max_depth} deep.", limit=limits.max_depth)
    return root
