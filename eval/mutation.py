"""Small edits to a JSON document, by pointer."""

import json

DROP = object()
ODD_VALUES = (DROP, None, True, False, 0, 7, 1.5, "", " ", "x", [], [[]], ["x", "x"], {}, [{}])


def edited(doc, changes):
    """A copy with each pointer set to a value, to a function of the old value, or dropped. `/-` appends."""
    doc = json.loads(json.dumps(doc))
    for pointer, value in changes.items():
        above, _, step = pointer.rpartition("/")
        holder = value_at(doc, above)
        if step == "-":
            holder.append(value)
            continue
        key = int(step) if isinstance(holder, list) else step
        if value is DROP:
            del holder[key]
        else:
            holder[key] = value(holder[key]) if callable(value) else value
    return doc


def value_at(doc, pointer):
    for step in pointer.split("/")[1:]:
        doc = doc[int(step) if isinstance(doc, list) else step]
    return doc


def pointers(value, at=""):
    """Every pointer of a document, through the first item of each list."""
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield f"{at}/{step}"
            yield from pointers(item, f"{at}/{step}")
