"""Setting a model's reasoning aside. Threats to LLM systems quote its tags, and those must stay."""

import re
from collections.abc import Iterator
from itertools import count

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.replies.fragments import Fragments

_NAME = (
    r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)(?:[_-](?:process|content))?"
)
_ATTRIBUTES = r"""(?:\s{1,9}[\w:-]{1,40} ?= ?(?:"[^"<]{0,999}"|'[^'<]{0,999}'|[\w.-]{1,99})){0,9}\s{0,9}"""
_OPENS = rf"<{_NAME}{_ATTRIBUTES}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel>thought"
_CLOSES = rf"</{_NAME} ?>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<channel\|>"
_TAG = re.compile(f"{_OPENS}|{_CLOSES}", re.IGNORECASE)
_OBJECT = re.compile(r'\{\s*["}]')
_LANDMARK = re.compile(
    rf"(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|(?P<fence>^```)|{_OBJECT.pattern}",
    re.IGNORECASE | re.MULTILINE,
)
_END_OF_FENCE = re.compile(r"^```[ \t\r]*$", re.MULTILINE)
_JSON_NEXT = re.compile(r"\s*(?:\{|\[\s*[{\]]|```)")
_SPACE = re.compile(r"\s*")
_QUOTES = ("`", "'", '"')
# How far back the start of a tag's line is looked for.
_LINE = 400
_MOST_LANDMARKS = 100_000

# A server that drops special tokens leaves `analysis…assistantfinal…`.
_CHANNELS = re.compile(
    r"\s*(?:(?:<\|start\|>assistant)?<\|channel\|>|analysis(?=.*assistantfinal))", re.DOTALL
)
_FINAL_CHANNEL = re.compile(r"<\|channel\|>final[^\n]{0,40}?<\|message\|>|assistantfinal")
_END_TOKENS = ("<|return|>", "<|end|>")

_A_PREAMBLE = "a reply with a preamble of reasoning"
_COLOURS = r"(?:\x1b\[[\d;?]{0,20}[A-Za-z]){0,20}"
# Reasoning that a client sets before the answer, and the only thing that ends it.
_BRACKETS = (
    (  # quoted line by line
        re.compile(r"\s*+[*_]{0,2}Thinking(?:\.\.\.|…)[*_]{0,2}\s*+(?=>)"),
        re.compile(r"\n(?=[^>\s])"),
    ),
    (  # Ollama's command
        re.compile(rf"\s*+{_COLOURS}Thinking(?:\.\.\.|…){_COLOURS}[ \t\r]*+(?=\n)", re.IGNORECASE),
        re.compile(r"(?:\.\.\.|…)done thinking\.", re.IGNORECASE),
    ),
    (  # folded away by a chat page
        re.compile(r"\s*+<details[^<>]{0,200}>\s*+<summary>\W{0,4}(?:Thinking|Thought|Reasoning)"),
        re.compile(r"</details>"),
    ),
    (re.compile(rf"\s*+```{_NAME}(?=\s)", re.IGNORECASE), _END_OF_FENCE),
)
_PREAMBLE = re.compile(
    r"\s*[*_#> ]{0,8}(?:thinking|reasoning|thoughts?)(?: process)?[*_]{0,2}(?::|\.\.\.|…)", re.IGNORECASE
)
_END_OF_PREAMBLE = re.compile(
    r"^(?:\.\.\.done thinking\.|[*_# ]{0,8}(?:answer|final (?:answer|response|output))[*_]{0,2}:[*_]{0,2})",
    re.IGNORECASE | re.MULTILINE,
)
# With no heading for the answer, this is only a section of it.
_HEADED = re.compile(
    r"\s*+#{1,6} (?:thinking|reasoning|thoughts?)(?: process)?[ \t\r]*+$(?s:.*?)"
    r"^#{1,6} (?:final )?(?:answer|response)[: \t\r]*+$",
    re.IGNORECASE | re.MULTILINE,
)
# promptfoo writes each of Anthropic's and Bedrock's blocks of reasoning with a signature after it.
_SIGNED = re.compile(r"^(?:Thinking: |Redacted Thinking: |<thinking>)", re.MULTILINE)
_SIGNATURE = re.compile(
    r"^(?:Signature|Redacted Thinking): (?:[A-Za-z0-9+/=]{10,}|[\w-]{32,}|undefined)?\r?$", re.MULTILINE
)
_STARTS_A_BLOCK = re.compile(r"\n[ \t\r]*+\n(?:```\w*+\s*+)?\Z")
_FIRST_HEADING = re.compile(r"^#{1,6} (?P<about_threats>.{0,200}?threat)?", re.IGNORECASE | re.MULTILINE)
_END_OF_PARAGRAPH = re.compile(r"\n(?=[ \t\r]*\n|```|[#|{\[])")


def without_reasoning(text: str) -> tuple[str, str] | None:
    """What kind of reasoning a reply has, and the reply without it. None if it has none."""
    if _CHANNELS.match(text):
        return "a reply with channel markers", _final_channel(text)
    if _SIGNED.match(text) and (end := _end_of_signed(text)):
        return _A_PREAMBLE, _without(text, [(0, end)])
    for opens, closes in _BRACKETS:
        if opener := opens.match(text):
            if closer := closes.search(text, opener.end()):
                return _A_PREAMBLE, _without(text, [(0, closer.end())])
            raise _unclosed(opener[0].strip())
    if _TAG.search(text) and (spans := list(_tagged(text))):
        return "a reply with reasoning", _without(text, spans)
    if headed := _HEADED.match(text):
        return _A_PREAMBLE, _without(text, [headed.span()])
    if preamble := _PREAMBLE.match(text):
        return _after_preamble(text, preamble.end())
    return None


def _final_channel(text: str) -> str:
    final = _FINAL_CHANNEL.search(text)
    if final is None:
        raise UnreadableDocumentError("The reply is cut off in its reasoning: it has no final channel.")
    text = text.rstrip()
    for token in _END_TOKENS:
        text = text.removesuffix(token)
    return _without(text, [(0, final.end())])


def _end_of_signed(text: str) -> int:
    """Where the last signed block of reasoning ends, or 0. An answer may have a line "Signature: …" too."""
    end = 0
    for signature in _SIGNATURE.finditer(text):
        if _SIGNED.search(text, end, signature.end()) is None:
            break
        end = signature.end()
    return end


def is_unmarked(text: str) -> bool:
    """Whether a reply opens with reasoning and nothing marks where that ends."""
    preamble = _PREAMBLE.match(text)
    return bool(preamble) and not (_end_of_signed(text) or _END_OF_PREAMBLE.search(text) or _final_json(text))


def _after_preamble(text: str, start: int) -> tuple[str, str] | None:
    if marked := _END_OF_PREAMBLE.search(text, start):
        end = marked.end()
    elif final := _final_json(text):
        end = final
    elif _JSON_NEXT.match(text, start):
        return None
    elif (heading := _FIRST_HEADING.search(text, start)) and heading["about_threats"]:
        end = heading.start()
    elif paragraph := _END_OF_PARAGRAPH.search(text, start):
        end = paragraph.end()
    else:
        raise UnreadableDocumentError("The reply is all reasoning: no answer follows its preamble.")
    return _A_PREAMBLE, _without(text, [(0, end)])


def _final_json(text: str) -> int:
    """Where the paragraph starts that ends the text with one JSON value, whole or cut off. Else 0."""
    end = len(text.rstrip().removesuffix("```").rstrip())
    for fragment in Fragments(text).scan():
        if fragment.end >= end:
            block = _STARTS_A_BLOCK.search(text, max(fragment.start - _LINE, 0), fragment.start)
            return block.start() if block else 0
    return 0


def _tagged(text: str) -> Iterator[tuple[int, int]]:
    """Each stretch of reasoning. One that starts at 0 may cover earlier ones."""
    fragments = Fragments(text)
    opener: re.Match[str] | None = None
    at = broken_until = last_end = 0
    fences_close = True
    landmarks = count()
    while mark := _LANDMARK.search(text, at):
        if next(landmarks) > _MOST_LANDMARKS:
            raise LimitError("The reply holds too many tags, fences and JSON fragments to search.")
        at = mark.end()
        if mark.lastgroup is None:
            fragment = fragments.at(mark.start())
            at = fragment.end if fragment.whole else mark.start() + 1
            broken_until = max(broken_until, 0 if fragment.whole else fragment.end)
        elif mark.lastgroup == "fence":
            if opener is None and fences_close:
                end = _END_OF_FENCE.search(text, at)
                at, fences_close = (end.end(), True) if end else (at, False)
        elif at <= broken_until and not _outreaches(text, at, broken_until, fragments):
            continue  # quoted in a cut-off document
        elif mark.lastgroup == "opens":
            opener = opener or (mark if _opens(text, mark.start(), last_end) else None)
        elif _closes(text, mark, opener):
            yield (opener.start() if opener else 0), at
            opener, last_end = None, at
    if opener:
        raise _unclosed(opener[0])


def _unclosed(opener: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(f"The reply is cut off in its reasoning: {snippet(opener)} never closes.")


def _outreaches(text: str, start: int, end: int, fragments: Fragments) -> bool:
    """Whether what follows a tag goes on past `end`, where the JSON around the tag breaks."""
    brace = text.find("{", start, min(end + 1, start + _LINE))
    if brace >= 0 and _OBJECT.match(text, brace):
        return fragments.at(brace).end > end
    space = _SPACE.match(text, start)
    return space is not None and end <= space.end() < len(text)


def _line_before(text: str, index: int, floor: int = 0) -> str:
    return text[max(index - _LINE, floor) : index].rpartition("\n")[2]


def _opens(text: str, start: int, last_end: int) -> bool:
    """A tag opens reasoning at the start of a line, or after the reply's first sentence."""
    before = _line_before(text, start, last_end)
    return not before.strip() or (len(before) == start and before.rstrip().endswith((".", "!", ":", "}")))


def _closes(text: str, tag: re.Match[str], opener: re.Match[str] | None) -> bool:
    before = _line_before(text, tag.start())
    if (
        before.endswith(_QUOTES)
        and text.startswith(before[-1], tag.end())
        and not _JSON_NEXT.match(text, tag.end())
    ):
        return False
    if opener:
        return _name(opener[0]) == _name(tag[0]) or "|" in tag[0]
    # Some chat templates put the opening tag in the prompt, so the reply has only this one.
    if _JSON_NEXT.match(text, tag.end()) or not before.strip():
        return True
    return not (before.endswith(" ") or before.startswith("|") or _TAG.search(before))


def _name(tag: str) -> str:
    """`<think>` is closed by `</thinking>`, but not by the `</reflection>` of a block inside it."""
    return tag.replace("/", "").lower()[1:6]


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    """The text with only the line breaks of each span, so that a fault in the rest keeps its place."""
    first = max(index for index, span in enumerate(spans) if index == 0 or span[0] == 0)
    kept, at = [], 0
    for start, end in spans[first:]:
        lines = text[start:end]
        columns = len(lines.rpartition("\n")[2]) if text.startswith(("{", "["), end) else 0
        kept += [text[at:start], "\n" * lines.count("\n"), " " * columns]
        at = end
    rest = "".join([*kept, text[at:]])
    if not rest.strip():
        raise UnreadableDocumentError("No answer follows the reasoning.")
    return rest
