"""Answers that are zip files: workbooks and Word documents."""

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.sheets import archive_parts
from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.html import docx_tree
from tmgrade.formats.dialects.generic.reading import model_of_tree
from tmgrade.formats.dialects.generic.sheets import workbook_tree
from tmgrade.formats.model.dialect import DOCX, XLSX
from tmgrade.formats.model.threats import ThreatModel

# By a part that only that format has.
_OTHERS = {
    "xl/workbook.bin": "a binary Excel workbook",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "visio/document.xml": "a Visio drawing",
    "META-INF/manifest.xml": "an OpenDocument file",
    "Index/Document.iwa": "a Pages or Numbers file",
}


def read_archive(data: bytes, names: Vocabulary, limits: Limits) -> ThreatModel | None:
    parts = [name for name, _ in archive_parts(data, limits)]
    other = next((title for part, title in _OTHERS.items() if part in parts), None)
    if not other and any(name.startswith("word/") for name in parts):
        return model_of_tree(docx_tree(data, names, limits), DOCX, names, limits)
    if other or not any(name.startswith("xl/") for name in parts):
        raise UnreadableDocumentError(
            f"The file is {other or 'a zip archive'}. Save it as .docx, .xlsx or text."
        )
    tree, remarks = workbook_tree(data, limits)
    model = model_of_tree(tree, XLSX, names, limits)
    if remarks and not (model and model.threats):
        raise UnreadableDocumentError(
            " ".join(["No threats were found.", *(each.message for each in remarks[:3])])
        )
    return model and model.remarking(*remarks)
