"""Finding a model's reply in the JSON that a pipeline saved: under a key, in a list or in a conversation."""

import json
import re
from typing import Any, NamedTuple

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.text.phrasing import quote
from tmgrade.formats.replies.failures import check_batch_line, check_error_body, check_outcome, stop_reasons
from tmgrade.formats.replies.providers import provider_reply, text_of

# Keys as `_name` gives them. Only a reply stands under the first kind; a threat may use the second.
_REPLY_KEYS = {
    "output", "response", "answer", "reply", "completion", "generation", "prediction",
    "generatedtext", "outputtext", "responsetext",
}  # fmt: skip
_SHARED_KEYS = {
    "result", "content", "text", "message", "body", "data", "payload", "stdout", "markdown", "report",
    "threatmodel",
}  # fmt: skip
# What a pipeline keeps beside a reply. It is never the answer, even if it is JSON or longer.
_RECORD_KEYS = {
    "prompt", "input", "query", "question", "request", "context", "history", "schema", "config",
    "reasoning", "thinking", "draft", "tool", "toolcall", "step", "intermediatestep", "citation", "source",
    "id", "model", "metadata", "meta", "header", "usage", "type", "status", "error", "responsemetadata",
}  # fmt: skip
_TITLE_KEYS = {"title", "name", "description", "summary", "category", "component", "impact"}
_THREAT_KEY = re.compile(
    r"(?:threat|risk|finding|scenario|mitigation|severity|stride|inventory|vulnerabilit(?:y|ie))$"
)
_AFFIXES = re.compile(r"^(?:final|raw|model|llm|structured)(?=.)|s$")

_JSON = re.compile(r'\A\s*+(?:```\w*+\s*+)?(?:\{\s*"|\[\s*[{"\]])')
# No one threat's words are JSON, reasoning or a table, and they seldom have a fence or a heading.
_DATA = re.compile(rf"{_JSON.pattern}|\A\s*+<think|^ {{0,3}}\|? ?:?--++:? ?\|", re.MULTILINE)
_DOCUMENT = re.compile(rf"{_DATA.pattern}|^ {{0,3}}(?:```|#{{1,6}} )", re.MULTILINE)
_LIST_ITEM = re.compile(r"^ {0,3}(?:[-*]|\d{1,3}[.)]) ", re.MULTILINE)
_DEEPEST = 6
_MOST_KEYS = 64


class _Reply(NamedTuple):
    """A text and what held it. It `is_sure` to be a reply if no threat would be written that way."""

    wrapper: str
    text: str
    is_sure: bool = True


def opened(value: Any) -> tuple[str, str] | None:
    """The name of the envelope that `value` is, and the text in it. None if it is no envelope."""
    reply = _reply_in(value, 0)
    return (reply.wrapper, reply.text) if reply else None


def _reply_in(value: Any, depth: int, *, listed: bool = False) -> _Reply | None:
    if depth > _DEEPEST or not value:
        return None
    if type(value) is list:
        return _in_list(value, depth + 1)
    if type(value) is not dict:
        return None
    if "threats" in value and len(value) > 1:
        is_pack = depth > 0 and not listed and value.keys() & {"chain_meta", "inventory"}
        return _Reply("", json.dumps(value, ensure_ascii=False, separators=(",", ":"))) if is_pack else None
    check_batch_line(value)
    if "error" in value or (depth == 0 and not _is_whole_answer(value.get("message"))):
        check_error_body(value)
    if reply := provider_reply(value):
        return _Reply(*reply)
    return _under_a_key(value, depth + 1, listed=listed) if len(value) <= _MOST_KEYS else None


def _in_list(items: list[Any], depth: int) -> _Reply | None:
    first, last = items[0], items[-1]
    if all(type(each) is str for each in items):
        are_tokens = 3 * sum(each[:1].isspace() for each in items) > len(items) > 9
        is_reply = are_tokens or (len(items) == 1 and _DOCUMENT.search(first))
        return _Reply("a list of texts", "".join(items)) if is_reply else None
    if type(first) is not dict or type(last) is not dict:
        return None
    if first.get("role") in ("system", "developer", "user") and "content" in first:
        if last.get("role") != "assistant":
            raise UnreadableDocumentError("The input is a conversation that does not end with an answer.")
        return _reply_in(last, depth)
    if last.get("type") in ("text", "output_text") and (said := text_of(items)):
        return _Reply("a list of content blocks", said)
    reply = _reply_in(first, depth, listed=True)
    if reply and reply.is_sure and len(items) > 1:
        raise UnreadableDocumentError(
            "The input holds several replies, or chunks of one. Send each whole, as its own trial."
        )
    return reply if len(items) == 1 else None


def _under_a_key(body: dict[str, Any], depth: int, *, listed: bool) -> _Reply | None:
    keys = [key for key in body if _may_hold_a_reply(key, body)]
    if not keys or any(_THREAT_KEY.search(_name(key)) for key in body if key not in keys):
        return None
    found = {key: reply for key in keys if (reply := _held(key, body, depth, listed=listed))}
    if not found:
        if not any(body[key] for key in keys) or (stop_reasons(body) and not listed):
            check_outcome(body)
        return None
    key = max(found, key=lambda each: len(found[each].text))
    reply = found[key]
    if _is_a_document(body, [each for each in body if each not in found], reply):
        return None
    check_outcome(body)
    if any(each.text not in reply.text and _is_whole_answer(each.text) for each in found.values()):
        raise UnreadableDocumentError(f"The input holds answers under {' and '.join(map(quote, found))}.")
    if not reply.text.strip():
        raise UnreadableDocumentError(f"The input holds no answer: its key {quote(key)} is empty.")
    return reply._replace(wrapper=" inside ".join(filter(None, (reply.wrapper, f"the key {quote(key)}"))))


def _may_hold_a_reply(key: str, body: dict[str, Any]) -> bool:
    """A listed key may. Any other may if it holds JSON or, as the only key, Markdown."""
    name, value = _name(key), body[key]
    if name in _REPLY_KEYS or name in _SHARED_KEYS:
        return True
    names_one_threat = name in _TITLE_KEYS or (_THREAT_KEY.search(name) and not key.lower().endswith("s"))
    if type(value) is not str or names_one_threat or name in _RECORD_KEYS:
        return False
    return (_DOCUMENT.search(value) if len(body) == 1 else _JSON.match(value)) is not None


def _held(key: str, body: dict[str, Any], depth: int, *, listed: bool) -> _Reply | None:
    """The reply under a key. In a list or beside a title, ordinary text is one threat's and no reply."""
    text = body[key]
    if type(text) is not str:
        return _reply_in(text, depth)
    if any(body[each] and _name(each) in _TITLE_KEYS for each in body):
        return _Reply("", text, is_sure=False) if not listed and _DOCUMENT.search(text) else None
    is_sure = _name(key) in _REPLY_KEYS or _DATA.search(text) is not None
    return _Reply("", text, is_sure) if is_sure or not listed or _is_whole_answer(text) else None


def _is_a_document(body: dict[str, Any], other_keys: list[str], reply: _Reply) -> bool:
    """Whether the other keys are a threat model: they list titled things, or say more than the reply."""
    others = [body[key] for key in other_keys if _name(key) not in _RECORD_KEYS]
    others = [each for each in others if each and type(each) in (str, list, dict)]
    if any(map(_lists_titled_things, others)):
        return not stop_reasons(body)
    is_sure = reply.is_sure or stop_reasons(body) or "usage" in body
    return not is_sure and sum(len(str(each)) for each in others) > len(reply.text)


def _lists_titled_things(value: Any) -> bool:
    names = map(_name, value[0]) if type(value) is list and type(value[0]) is dict else ()
    return any(name in _TITLE_KEYS or _THREAT_KEY.search(name) for name in names)


def _is_whole_answer(text: Any) -> bool:
    return type(text) is str and (_DOCUMENT.search(text) is not None or len(_LIST_ITEM.findall(text)) > 1)


def _name(key: str) -> str:
    """A key without case, separators, a plural or a prefix: `final_answers` is `answer`."""
    return _AFFIXES.sub("", re.sub(r"[^a-z]", "", key[:60].lower()))
