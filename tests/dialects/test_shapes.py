import json

import pytest

from dialect_samples import (
    HTML_SHAPES,
    ITEMS,
    JSON_SHAPES,
    MARKDOWN_SHAPES,
    ROWS,
    SHEET_SHAPES,
    SPARSE_SHAPES,
    YAML_SHAPES,
)
from tmgrade.core.text.encoding import as_bytes
from tmgrade.formats.dialects.registry import read_model

SHAPES = {
    **{name: ("json", body) for name, body in JSON_SHAPES.items()},
    **{name: ("markdown", body) for name, body in MARKDOWN_SHAPES.items()},
    **{name: ("yaml", body) for name, body in YAML_SHAPES.items()},
    **{name: ("html", body) for name, body in HTML_SHAPES.items()},
    **SHEET_SHAPES,
    "lines": ("json-lines", "\n".join(map(json.dumps, ITEMS))),
}


def read_three(body):
    model = read_model(as_bytes(body))
    assert [threat.stride for threat in model.threats] == ["S", "T", "D"], model.threats
    for threat, (_, _, says, fix) in zip(model.threats, ROWS, strict=True):
        assert threat.says.count(says) == 1
        assert fix not in threat.says
    assert [remark for remark in model.remarks if remark.kind == "unread"] == []
    return model


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_gives_the_same_threats(name):
    dialect, body = SHAPES[name]
    model = read_three(body)
    assert model.dialect == dialect
    assert [threat.element for threat in model.threats] == [row[1] for row in ROWS]
    assert [threat.mitigation.split("\n")[0] for threat in model.threats] == [row[3] for row in ROWS]


@pytest.mark.parametrize("name", SPARSE_SHAPES)
def test_shapes_with_less_in_them(name):
    read_three(SPARSE_SHAPES[name])
