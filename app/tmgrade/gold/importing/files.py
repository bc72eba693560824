"""Finding a diagram and threats in a file, whatever its format."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tmgrade.core.errors import TmgradeError, UnreadableDocumentError
from tmgrade.core.jsonio.reading import read_json
from tmgrade.core.jsonio.view import JsonObject, JsonRoot
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.encoding import GZIP_MAGIC, UNICODE_OR_WINDOWS, as_bytes, decode, inflate, too_large
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.sheets import ZIP_MAGIC
from tmgrade.formats.diagrams.readers.draft import blank_ids
from tmgrade.formats.diagrams.readers.flowchart import is_flowchart
from tmgrade.formats.diagrams.readers.mermaid import read_mermaid
from tmgrade.formats.diagrams.readers.sketch import Note, Part, Sketch, UnimportableError, pick
from tmgrade.formats.dialects.pack.model import PACK
from tmgrade.formats.dialects.registry import DIALECTS, read_model
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.formats.replies.answer import answer_in
from tmgrade.formats.tools import TOOLS
from tmgrade.formats.tools.collector import OF_THE_INVENTORY
from tmgrade.formats.tools.otm import is_otm, read_otm
from tmgrade.formats.tools.threat_designer import is_threat_designer, read_threat_designer
from tmgrade.formats.tools.threat_dragon import is_threat_dragon, only_diagram, read_threat_dragon
from tmgrade.formats.tools.tm_bom import is_tm_bom, read_tm_bom
from tmgrade.gold.importing.listed import sketch_of
from tmgrade.gold.importing.omissions import omissions
from tmgrade.gold.importing.titles import system_named_in
from tmgrade.gold.importing.written import written_fields
from tmgrade.gold.loading import INVENTORY_FILE

_READABLE = "Import reads a Mermaid flowchart, or a threat model in any dialect."
_STARTS_AS_JSON = re.compile(r"\s*(\{|/[/*])")
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF")
_WORKBOOKS = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
_DRAWING_TOOLS: dict[Callable[[JsonObject], bool], Callable[[JsonObject], Sketch]] = {
    is_threat_dragon: read_threat_dragon,
    is_otm: read_otm,
    is_threat_designer: read_threat_designer,
    is_tm_bom: read_tm_bom,
}


@dataclass
class Contents:
    """What one file holds. `referents` are the parts of the sketch, by the ids that the threats link to."""

    file: Path
    model: ThreatModel = field(default_factory=lambda: ThreatModel(""))
    sketch: Sketch = field(default_factory=lambda: Sketch(""))
    referents: dict[str, Part] = field(default_factory=dict)
    # An inventory that is gold already, and is taken as it is.
    finished: dict[str, Any] | None = None
    notes: list[Note] = field(default_factory=list)
    # The system, as a page's heading names it.
    heading: str = ""

    @property
    def origin(self) -> str:
        dialect = next((each.title for each in DIALECTS if each.name == self.model.dialect), "")
        return f"{one_line(self.file.name)} ({dialect if self.model.threats else self.sketch.format})"


def read_contents(file: Path, diagram: int | None) -> Contents:
    with naming(file):
        data = _read(file)
        text = "" if data.startswith(_WORKBOOKS) else _text(data)
        if is_flowchart(text):
            return Contents(file, sketch=read_mermaid(text, diagram) or Sketch(""))
        root = _json_object(data)
        if "threats" not in root.raw and (
            "llm_components" in root.raw or (root.raw and file.name == INVENTORY_FILE)
        ):
            return Contents(file, finished=root.raw)
        for recognises, read_sketch in _DRAWING_TOOLS.items():
            if recognises(root):
                return _from_tool(file, root, read_sketch, diagram)
        return _from_text(file, data, "" if root.raw else text, diagram)


def read_threats(file: Path) -> Contents:
    """Only the threats of a file, which must have some."""
    with naming(file):
        contents = _with_model(file, _read(file))
        if not contents.model.threats:
            raise UnimportableError("It has no threats.")
        return contents


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turns what goes wrong into a refusal that names the file."""
    try:
        yield
    except OSError as error:
        raise UnimportableError(f"{file}: {error.strerror}.") from None
    except TmgradeError as error:
        raise UnimportableError(f"{file}: {error.detail}", **error.extra) from None


def _read(file: Path) -> bytes:
    most = DEFAULT_LIMITS.max_body_bytes
    with file.open("rb") as stream:
        data = stream.read(most + 1)
    if len(data) > most:
        raise too_large(most)
    if data.startswith(_PICTURES):
        raise UnimportableError(f"This is a picture, not text. {_READABLE}")
    return inflate(data, most) if data.startswith(GZIP_MAGIC) else data


def _text(data: bytes) -> str:
    text = re.sub(r"\r\n?", "\n", decode(data, UNICODE_OR_WINDOWS)).removesuffix("\x1a")
    if not text.strip():
        raise UnimportableError("The file is empty.")
    return text


def _json_object(data: bytes) -> JsonObject:
    """The object that a file is, however it is wrapped, or an empty one. The dialects say what is wrong."""
    try:
        value = answer_in(data, DEFAULT_LIMITS, UNICODE_OR_WINDOWS).value
    except UnreadableDocumentError:
        value = None
    return JsonRoot(value if isinstance(value, dict) else {})


def _from_tool(
    file: Path, root: JsonObject, read_sketch: Callable[[JsonObject], Sketch], diagram: int | None
) -> Contents:
    if diagram is not None:
        root = JsonRoot(only_diagram(root, diagram)) if is_threat_dragon(root) else pick([root], diagram)
    contents = _with_model(file, as_bytes(root.raw))
    contents.sketch = read_sketch(root)
    contents.referents = {name: part for part, name in blank_ids(contents.sketch).items()}
    return contents


def _from_text(file: Path, data: bytes, text: str, diagram: int | None) -> Contents:
    """A document may have threats, a flowchart or both. A fault in one does not cost the other."""
    contents, unread = Contents(file), None
    try:
        contents = _with_model(file, data)
    except UnreadableDocumentError as error:
        unread = error
    contents.heading = system_named_in(text)
    if contents.model.inventory.ids:
        contents.sketch = pick([sketch_of(contents.model.inventory)], diagram or 1)
        contents.referents = contents.sketch.parts
        return contents
    try:
        contents.sketch = read_mermaid(text, diagram) or contents.sketch
    except UnimportableError as error:
        if diagram is not None or not contents.model.threats:
            raise
        contents.notes.append(Note("dropped", f"The diagram. {error.detail}"))
    if unread and not contents.sketch.nodes:
        if _STARTS_AS_JSON.match(text):
            read_json(data)  # whose refusal says where the syntax is wrong
        raise UnimportableError(f"{unread.detail} {_READABLE}", **unread.extra)
    if contents.model.threats and contents.sketch.nodes:
        contents.sketch.guessed(
            "The flowchart shows the system, and not something else such as an attack tree."
        )
    if unread:
        contents.notes.append(Note("left", f"Only the flowchart was imported. {unread.detail}"))
    return contents


def _with_model(file: Path, data: bytes) -> Contents:
    model = read_model(data)
    notes = [
        Note("dropped" if kind == "unread" else "left", message)
        for kind, message in model.remarks
        if kind != "unwrapped" and not message.startswith(OF_THE_INVENTORY)
    ]
    is_tool = model.dialect in (PACK.name, *(each.name for each in TOOLS))
    stated = [each for each in model.threats if each.says.strip()]
    return Contents(
        file, model, notes=notes + omissions(stated, written_fields(data, model), is_tool=is_tool)
    )
