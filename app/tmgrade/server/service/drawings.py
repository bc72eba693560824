"""The diagrams of gold systems. Each is drawn once, on threads that do nothing else."""

import hashlib
import threading
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from tmgrade.core.errors import NotFoundError
from tmgrade.gold import Gold
from tmgrade.gold.render import KINDS, Kind, render
from tmgrade.server.service import gold as gold_service
from tmgrade.server.service.core import Service

_MOST_KEPT = 64


@dataclass(frozen=True)
class DiagramSource:
    """Where a diagram comes from, which is known without drawing it."""

    gold: Gold
    kind: Kind
    file: bytes | None  # from the gold's folder or its upload; without one it is drawn

    @property
    def tag(self) -> str:
        if self.file is None:
            return f"{self.gold.sha256[:32]}-{self.kind}"
        return hashlib.sha256(self.file).hexdigest()[:32]


def find(service: Service, system_id: str, kind: Kind) -> DiagramSource:
    gold = gold_service.get(service, system_id)
    file = gold_service.task_file(service, gold, f"diagram.{kind}")
    if file is None and not gold.has_inventory:
        raise NotFoundError(
            f"{system_id} has no diagram, and no inventory to draw one from.", code="no-diagram"
        )
    return DiagramSource(gold, kind, file)


class Drawings:
    """The latest drawings, by gold hash. One in progress is shared, and a failure is not kept."""

    def __init__(self) -> None:
        # Graphviz runs once at a time, and Mermaid need not wait for it.
        self._threads = {kind: ThreadPoolExecutor(1, f"drawing-{kind}") for kind in KINDS}
        self._kept: OrderedDict[tuple[str, Kind], Future[bytes]] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, gold: Gold, kind: Kind) -> Future[bytes]:
        key = gold.sha256, kind
        with self._lock:
            drawing = self._kept.pop(key, None)
            if drawing is None or (drawing.done() and drawing.exception()):
                drawing = self._threads[kind].submit(render, gold, kind)
            self._kept[key] = drawing
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
        return drawing

    def close(self) -> None:
        for thread in self._threads.values():
            thread.shutdown(cancel_futures=True)
