"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI

from tmgrade.core.stats.intervals import t_interval
from tmgrade.core.version import VERSION
from tmgrade.server.api import (
    decisions,
    diagrams,
    exports,
    gold,
    grading,
    judges,
    reports,
    retests,
    reviews,
    rules,
    runs,
    system,
)
from tmgrade.server.api.intake import Intake
from tmgrade.server.api.observe import Observed
from tmgrade.server.api.openapi import describe
from tmgrade.server.api.problems import handle_refusals
from tmgrade.server.middleware import HeadAsGet, Mounted, cross_origin
from tmgrade.server.service import Service
from tmgrade.server.service.drawings import Drawings
from tmgrade.server.settings import Settings
from tmgrade.server.tuning import tune_for_serving
from tmgrade.server.web.site import add_pages

# More would only queue for the interpreter lock, ahead of the event loop.
_THREADS = 10
# These mostly wait, for a grader or for a commit. It is also the most posts that one commit can hold.
_GRADING_THREADS = 16
# Routes are tried in order, so the polled ones come first.
_ROUTERS = (
    reports.router,
    system.router,
    grading.router,
    runs.router,
    reviews.router,
    judges.router,
    decisions.router,
    exports.router,
    rules.router,
    retests.router,
    gold.router,
    diagrams.router,
)


def create_app(settings: Settings | None = None) -> FastAPI:
    """The service on a database that is already migrated. By default the environment has the settings."""
    settings = settings or Settings()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service = app.state.service = Service(settings)
        drawings = app.state.drawings = Drawings()
        app.state.intake = Intake(settings.max_bytes_in_hand)
        app.state.grading_threads = CapacityLimiter(_GRADING_THREADS)
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        t_interval([0, 0, 0], 0, 1)  # imports SciPy now, and not under the first poll
        tune_for_serving()
        try:
            yield
        finally:
            drawings.close()
            service.close()

    app = FastAPI(
        title="tmgrade",
        version=VERSION,
        description="Grades threat models written by AI pipelines.",
        lifespan=lifespan,
        openapi_url=None,
        redirect_slashes=False,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    for router in _ROUTERS:
        app.include_router(router)
    handle_refusals(app)
    add_pages(app)
    # From the innermost to the outermost.
    app.add_middleware(HeadAsGet)
    app.add_middleware(Observed)
    if settings.allowed_origins:
        app.add_middleware(cross_origin, settings.allowed_origins)
    app.add_middleware(Mounted, settings.root_path)
    app.openapi = cache(lambda: describe(app))  # type: ignore[method-assign]
    return app
