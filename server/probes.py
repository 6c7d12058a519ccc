"""The three routes that need no token. None waits for the worker."""

from fastapi import APIRouter, Request, Response

from ..reports.health import version as version_report
from ..reports.options import NoOptions

router = APIRouter(tags=["probes"])


@router.get("/healthz", summary="Say that the server is up.")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}


@router.get(
    "/readyz",
    summary="Say whether the server is ready to answer.",
    responses={503: {"description": "It is still starting."}},
)
async def readyz(request: Request, response: Response) -> dict[str, str]:
    if request.app.state.ready():
        return {"status": "ready"}
    response.status_code = 503
    return {"status": "starting"}


@router.get("/version", summary="Give the version, commit and build date.")
async def version() -> version_report.Version:
    return version_report.build(NoOptions())
