import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tmgrade import Limits
from tmgrade.core.errors import LimitError, TooLargeError, UnreadableDocumentError
from tmgrade.core.text.keys import normalise
from tmgrade.formats.dialects.pack import read_document

DOC = {
    "system_name": "Café 数据库",
    "threats": [{"id": "T1", "scenario": "The model emits </think> and {} and ```."}, {"id": "T2"}],
    "qa": {"gaps": []},
}
TEXT = json.dumps(DOC, ensure_ascii=False, indent=1)


def refusal(body, **limits):
    with pytest.raises(UnreadableDocumentError) as caught:
        read_document(body.encode() if isinstance(body, str) else body, Limits(**limits))
    return caught.value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_read_as_the_clean_file_with_no_warning(encoding, pack):
    doc = read_document(pack(TEXT.replace("\n", "\r\n").encode(encoding)))
    assert (doc.raw, doc.unwrapped_from) == (DOC, None)


@pytest.mark.parametrize(
    "body",
    [
        f"```json\n{TEXT}\n```",
        f"Here it is:\n{TEXT}\nFill in {{owner}} and [1] later.",
        f"Steps: []{TEXT}",
        f"[Thinking] done.\n{TEXT}",
        f'<think>{{"threats": []}} or {{"a": 1}}</think>{TEXT}',
        f'a draft {{"threats": [ </think>\n{TEXT}',
        f'<think>{{"name": "never closed </think>{TEXT}',
        f"<think>one</think><think>{{}}</think>{TEXT}",
        f'{{"draft": 1}}</think>{TEXT}',
        json.dumps(TEXT),
        json.dumps(f"```json\n{TEXT}\n```"),
    ],
)
def test_wrappers_are_taken_off_and_noted(body):
    doc = read_document(body.encode())
    assert doc.raw == DOC
    assert doc.unwrapped_from


@pytest.mark.parametrize(
    ("body", "cause", "place"),
    [
        ("", "empty", None),
        (" \n", "empty", None),
        ("```json\n```", "no JSON object", None),
        ("{'threats': []}", "double quotes", None),
        ("<think>{}</think>", "follows the reasoning", None),
        (f"[{TEXT}]", "a list", None),
        ("7", "a number", None),
        (json.dumps(json.dumps(TEXT)), "a string", None),
        ('{"a": [1,\n 2', "cut off", (2, 2)),
        ('{"é": [1,]}', "comma", (1, 10)),
        ('Sure!\n\n  {"é": [1,]}', "comma", (3, 12)),
        ('{"a": 1,\n"a": 2}', '"a" is repeated', (2, 5)),
        ('text {"a": NaN}', "NaN", (1, 12)),
        ('{"a": 1 // one\n}', "Comments", (1, 9)),
        ('{"a": "\\ud835"}', "surrogate", (1, 14)),
        ('{"a": 1}\n{"b": 2}', "more than one", (2, 1)),
        ('{"a": 1,} {"b": 2}', "comma", (1, 9)),
        ('{"b": 2} {"a": 1', "cut off", (1, 16)),
        ('{\n"é": 1}'.encode("cp1252"), "not UTF-8", (2, 2)),
        (gzip.compress(TEXT.encode())[:-9], "gzip", None),
    ],
)
def test_a_refusal_names_its_cause_and_place(body, cause, place):
    error = refusal(body)
    assert error.code == "unreadable-document"
    assert cause in error.detail
    assert place is None or (error.extra["line"], error.extra["column"]) == place


@pytest.mark.parametrize("before", ["", "```json\n", "<think>plan</think>", "["])
@pytest.mark.parametrize("after", ["", "\n```"])
def test_no_part_of_a_cut_off_document_is_taken_for_the_document(before, after):
    for end in range(2, len(TEXT)):
        assert refusal(before + TEXT[:end] + after).code == "unreadable-document"


def test_a_cut_off_list_does_not_give_up_its_first_object():
    assert "cut off" in refusal(f"[{TEXT},").detail


@pytest.mark.parametrize("before", ["", "See: "])
def test_depth_is_limited_exactly(before):
    def nested(depth):
        return before + '{"a":' * depth + "1" + "}" * depth

    assert read_document(nested(64).encode()).raw
    for depth in (65, 300, 5000):
        assert "nested more than 64" in refusal(nested(depth)).detail


def test_sizes_are_limited():
    assert read_document(b'{"threats": [1, 2]}', Limits(max_items=2)).raw
    assert "3 threats" in refusal('{"threats": [1, 2, 3]}', max_items=2).detail
    inventory = json.dumps({"inventory": {"components": [1, 2], "data_flows": [3]}})
    assert "3 inventory items" in refusal(inventory, max_items=2).detail
    assert type(refusal(json.dumps({"a": [0] * 50}), max_values=40)) is LimitError
    assert type(refusal(TEXT, max_body_bytes=20)) is TooLargeError
    assert type(refusal(gzip.compress(b" " * 9999), max_body_bytes=999)) is TooLargeError


def test_endless_broken_drafts_are_refused_and_not_searched_forever():
    assert type(refusal('x{"a" ' * 200_000 + "</think>{}")) is LimitError


@given(
    st.lists(st.sampled_from(['{"a"', "{", "}", ":", ",", '"', "1", "[", "]", "</think>", "\\", "é", "\n"]))
)
def test_any_text_is_read_or_refused(pieces):
    try:
        outcome = read_document("".join(pieces).encode()).raw
    except UnreadableDocumentError as error:
        outcome = error.extra
    assert isinstance(outcome, dict)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (" Web_App ", "web-app"),
        ("\uff37\uff45\uff42 \u2014 app", "web-app"),
        ("Straße", "strasse"),
        ("C++ / C#", "c++-c#"),
        ("数据库", "数据库"),
        ("हिन्दी", "हिन्दी"),
        ("--_\x00", ""),
    ],
)
def test_normalising(text, key):
    assert normalise(text) == key


@given(st.text(st.characters(max_codepoint=127)))
def test_the_ascii_shortcut_agrees_with_the_general_way(text):
    assert normalise(text) == normalise(text + "\u2014")
