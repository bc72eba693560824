"""Reading a document by path: a JSON pointer in which `*` stands for every item of a list."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import itemgetter
from typing import Any

from tmgrade.core.text.phrasing import snippet

_INDEX = re.compile(r"/\d+")


class Columns(dict[str, list[Any]]):
    """A cache of the list of values at each path. A step into the wrong type finds nothing."""

    def __missing__(self, path: str) -> list[Any]:
        parent, step, pick = _last_step(path)
        holders = self[parent]
        found = []
        if step == "*":
            for holder in holders:
                if type(holder) is list:
                    found += holder
        elif len(holders) == 1:
            if type(holder := holders[0]) is dict and step in holder:
                found.append(holder[step])
        elif holders:
            try:
                found.extend(map(pick, holders))  # in C, for the usual key that all of them have
            except (KeyError, TypeError):
                found = [each[step] for each in holders if type(each) is dict and step in each]
        self[path] = found
        return found


@lru_cache(maxsize=2048)  # every document is asked for the same few hundred paths
def _last_step(path: str) -> tuple[str, str, Callable[[Any], Any]]:
    parent, _, step = path.rpartition("/")
    return parent, step, itemgetter(step)


def cells(root: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each value at a path with its pointer. Slower than a column, so it is for when something is wrong."""
    if not path:
        yield "", root
        return
    parent, _, step = path.rpartition("/")
    for pointer, holder in cells(root, parent):
        if step == "*" and type(holder) is list:
            for index, item in enumerate(holder):
                yield f"{pointer}/{index}", item
        elif step != "*" and type(holder) is dict and step in holder:
            yield f"{pointer}/{step}", holder[step]


def step_of(key: str) -> str:
    """A user's key as one step of a pointer, cut short if it is long."""
    return snippet(key).replace("~", "~0").replace("/", "~1")


def path_of(pointer: str) -> str:
    return _INDEX.sub("/*", pointer)


def existing(root: Any, pointer: str) -> str:
    """The longest start of a JSON pointer that exists in the document."""
    reached = ""
    for step in pointer.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        if type(root) is dict and key in root:
            root = root[key]
        elif type(root) is list and step.isdigit() and int(step) < len(root):
            root = root[int(step)]
        else:
            break
        reached += f"/{step}"
    return reached


def within(pointer: str, places: set[str]) -> bool:
    """Whether a pointer or path is one of `places`, or lies under one."""
    while pointer:
        if pointer in places:
            return True
        pointer = pointer.rpartition("/")[0]
    return False
