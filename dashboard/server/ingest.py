"""The routes through which forums send messages. Each checks a credential of its own."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import wraps

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from core.errors import ForbiddenError, InvalidInputError, UnavailableError
from core.sources import limits
from core.sources.live.receiving import receive_messages, receive_webhook, source_of_token
from dashboard.context import current_store

WEBHOOK_PATH = "/webhooks/discourse/"
MESSAGES_PATH = "/api/messages"

Handler = Callable[[Request], Awaitable[Response]]


def _answering_in_json(handler: Handler) -> Handler:
    @wraps(handler)
    async def answer(request: Request) -> Response:
        try:
            return await handler(request)
        except ForbiddenError as error:
            return JSONResponse({"error": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
        except InvalidInputError as error:
            return JSONResponse({"error": str(error)}, 400)
        except UnavailableError:
            error_text = "The store cannot be reached. Send this again."
            return JSONResponse({"error": error_text}, 503, {"Retry-After": "10"})

    return answer


@_answering_in_json
async def post_messages(request: Request) -> Response:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    token = token.strip() if scheme.lower() == "bearer" else ""
    await run_in_threadpool(source_of_token, current_store(), token)  # before taking a large body
    result = await run_in_threadpool(receive_messages, current_store(), token, await request.body())
    counts = asdict(result)
    del counts["doubtful"]  # they are among the edited
    refused = [{"record": line, "cause": cause} for line, cause in counts.pop("refusals")]
    return JSONResponse({**counts, "refused": refused}, 422 if refused else 200)


@_answering_in_json
async def post_webhook(request: Request) -> Response:
    await run_in_threadpool(
        receive_webhook,
        current_store(),
        request.path_params["source"],
        request.headers.get("x-discourse-event", ""),
        request.headers.get("x-discourse-event-signature", ""),
        await request.body(),
    )
    return JSONResponse({"ok": True})


INGEST_ROUTES = [
    Route(path, handler, methods=["POST"], max_body_size=limits.REQUEST_BYTES)
    for path, handler in (
        (MESSAGES_PATH, post_messages),
        (WEBHOOK_PATH + "{source:path}", post_webhook),
    )
]
