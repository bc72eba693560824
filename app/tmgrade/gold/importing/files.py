"""Finding a diagram and threats in a file, whatever its format."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tmgrade.core.errors import TmgradeError, UnreadableDocumentError
from tmgrade.core.jsonio.reading import read_json
from tmgrade.core.jsonio.view import JsonRoot
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.escaping import one_line
from tmgrade.formats.diagrams.readers.draft import blank_ids
from tmgrade.formats.diagrams.readers.flowchart import is_flowchart
from tmgrade.formats.diagrams.readers.mermaid import read_mermaid
from tmgrade.formats.diagrams.readers.sketch import Note, Part, Sketch, UnimportableError, pick
from tmgrade.formats.dialects.registry import DIALECTS, model_in, opened
from tmgrade.formats.model.dialect import MARKDOWN
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.formats.replies.answer import Answer
from tmgrade.formats.tools.collector import OF_THE_INVENTORY
from tmgrade.formats.tools.threat_dragon import is_threat_dragon, only_diagram
from tmgrade.gold.importing.listed import sketch_of
from tmgrade.gold.importing.omissions import omissions
from tmgrade.gold.importing.titles import system_named_in
from tmgrade.gold.loading import INVENTORY_FILE

_READABLE = "Import reads a Mermaid flowchart, or a threat model in any dialect."
_STARTS_AS_JSON = re.compile(r"\s*(\{|/[/*])")
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF")

Fields = Mapping[str, str] | None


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


def read_contents(file: Path, diagram: int | None, fields: Fields) -> Contents:
    with naming(file):
        answer = _opened(file)
        text = (
            ""
            if isinstance(answer, bytes)
            else re.sub(r"\r\n?", "\n", answer.text or "").removesuffix("\x1a")
        )
        if is_flowchart(text):
            return Contents(file, sketch=read_mermaid(text, diagram) or Sketch(""))
        root = JsonRoot(answer.value if isinstance(answer, Answer) and type(answer.value) is dict else {})
        if "threats" not in root.raw and (
            "llm_components" in root.raw or (root.raw and file.name == INVENTORY_FILE)
        ):
            return Contents(file, finished=root.raw)
        if diagram is not None and is_threat_dragon(root):
            answer, diagram = Answer(only_diagram(root, diagram)), None
        return _from_document(file, answer, text, diagram, fields)


def read_threats(file: Path, fields: Fields) -> Contents:
    """Only the threats of a file, which must have some."""
    with naming(file):
        contents = _with_model(file, model_in(_opened(file), DEFAULT_LIMITS, fields))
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


def _opened(file: Path) -> Answer | bytes:
    with file.open("rb") as stream:
        data = stream.read(DEFAULT_LIMITS.max_body_bytes + 1)
    if data.startswith(_PICTURES):
        raise UnimportableError(f"This is a picture, not text. {_READABLE}")
    return opened(data, DEFAULT_LIMITS)


def _from_document(
    file: Path, answer: Answer | bytes, text: str, diagram: int | None, fields: Fields
) -> Contents:
    """A document may have threats, a flowchart or both. A fault in one does not cost the other."""
    contents, unread = Contents(file), None
    try:
        contents = _with_model(file, model_in(answer, DEFAULT_LIMITS, fields))
    except UnreadableDocumentError as error:
        unread = error
    model = contents.model
    contents.heading = system_named_in(text) if model.dialect in ("", MARKDOWN.name) else ""
    if model.sketch and model.sketch.format:
        contents.sketch = pick([model.sketch], diagram or 1)
        contents.referents = {name: part for part, name in blank_ids(model.sketch).items()}
        return contents
    if model.inventory.ids:
        contents.sketch = pick([sketch_of(model.inventory)], diagram or 1)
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
            read_json(text.encode())  # whose refusal says where the syntax is wrong
        raise UnimportableError(f"{unread.detail} {_READABLE}", **unread.extra)
    if model.is_guessed and contents.sketch.nodes:  # the page around a diagram, and no threat model
        contents.model = replace(model, threats=[])
        contents.notes = [Note("left", "Only the flowchart was imported. Nothing is headed as threats.")]
    if contents.model.threats and contents.sketch.nodes:
        contents.sketch.guessed(
            "The flowchart shows the system, and not something else such as an attack tree."
        )
    if unread:
        contents.notes.append(Note("left", f"Only the flowchart was imported. {unread.detail}"))
    return contents


def _with_model(file: Path, model: ThreatModel) -> Contents:
    notes = [
        Note("dropped" if kind == "unread" else "left", message)
        for kind, message in model.remarks
        if kind != "unwrapped" and not message.startswith(OF_THE_INVENTORY)
    ]
    return Contents(
        file, model, notes=notes + omissions([each for each in model.threats if each.says.strip()])
    )
