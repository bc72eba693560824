"""The pages that show what a system is: the task that a model is given, and none of its answers."""

from fastapi import Request, Response

from tmgrade.core.errors import NotFoundError
from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import Format
from tmgrade.gold import Gold
from tmgrade.gold.prompts import context_json, plain_prompt, whole_prompt
from tmgrade.server.api.gold import SystemId
from tmgrade.server.api.routing import needs, service_of
from tmgrade.server.service import Service, gold, overviews
from tmgrade.server.web.box import Entered
from tmgrade.server.web.diagrams import diagram
from tmgrade.server.web.markdown import render_markdown
from tmgrade.server.web.pages import in_drawing_thread, page, page_router

router = page_router()

_READ = needs("read")


@router.get("/systems", openapi_extra=_READ)
def systems_page(request: Request) -> Response:
    return page(request, "systems.html", systems=gold.summaries(service_of(request), every_suite=True))


@router.get("/systems/{system_id}", openapi_extra=_READ)
async def system_page(request: Request, system_id: SystemId, run: str | None = None) -> Response:
    """With `run`, the system as that run pins it, which outlasts a change of the gold."""
    return await in_drawing_thread(_show, request, system_id, run)


def _show(request: Request, system_id: str, run: str | None) -> Response:
    service = service_of(request)
    shown = _pinned(service, run, system_id) if run else gold.get(service, system_id)
    is_offered = overviews.is_offered(service, system_id)
    is_current = is_offered and gold.get(service, system_id).key == shown.key
    return page(
        request,
        "system.html",
        gold=shown,
        run=run,
        is_offered=is_offered,
        is_current=is_current,
        prompt=_prompt(shown),
        document=render_markdown(shown.description or ""),
        diagram=diagram(shown, {}) if shown.has_inventory else None,
        picture=_own_picture(service, shown) if is_current and not shown.has_inventory else None,
        entered=Entered(system_id=system_id),
    )


def _pinned(service: Service, run: str, system_id: str) -> Gold:
    if found := overviews.pinned_gold(service, run, system_id):
        return found
    raise NotFoundError(f"The run {run} has no system {quote(system_id)}.")


def _prompt(system: Gold) -> str | None:
    """What `tmgrade run` sends by default. None for a system that is only a picture."""
    if not system.task:
        return None
    context = context_json(system.system_id, system.context)
    format: Format = "text" if system.description else "mermaid"
    return whole_prompt(plain_prompt("threats"), context, format, system.task)


def _own_picture(service: Service, system: Gold) -> str | None:
    """The name of a picture that the system's authors saved, if there is one."""
    return next(
        (name for name in ("diagram.svg", "diagram.png") if gold.task_file(service, system, name)), None
    )
