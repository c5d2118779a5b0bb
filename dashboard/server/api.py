"""The routes to which forums send messages. Each checks a credential of its own."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import cache, wraps

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from core.errors import (
    BusyError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    TooLargeError,
    UnavailableError,
)
from core.library.requests import MOST_BYTES, RequestScorer
from core.sources import limits
from core.sources.live.feed import PollError
from core.sources.live.receiving import (
    note_refused,
    receive_messages,
    receive_report,
    receive_webhook,
)
from core.sources.live.tokens import TokenKind, source_of_token
from dashboard.context import current_store

WEBHOOK_PATH = "/webhooks/discourse/"
MESSAGES_PATH = "/api/messages"
REPORTS_PATH = "/api/reports"
SCORE_PATH = "/api/score"

Handler = Callable[[Request], Awaitable[Response]]


async def _body_of(request: Request, most: int = limits.REQUEST_BYTES) -> bytes:
    """Starlette's own limit answers before a route can, in plain text and unseen by any admin."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise TooLargeError(
                f"Nothing was stored: the body is over {most // 2**20} MB. Send less at once."
            )
    return bytes(body)


async def _checked_token(request: Request, kind: TokenKind) -> str:
    """Call it before taking a large body."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    token = token.strip() if scheme.lower() == "bearer" else ""
    await run_in_threadpool(source_of_token, current_store(), token, kind)
    return token


def _answering_in_json(handler: Handler) -> Handler:
    @wraps(handler)
    async def answer(request: Request) -> Response:
        try:
            return await handler(request)
        except ForbiddenError as error:
            return JSONResponse({"error": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
        except TooLargeError as error:
            return JSONResponse({"error": str(error)}, 413)
        except InvalidInputError as error:
            return JSONResponse({"error": str(error)}, 400)
        except NotFoundError as error:
            return JSONResponse({"error": str(error)}, 404)
        except UnavailableError:
            error_text = "The store or the models cannot be reached. Send this again."
            return JSONResponse({"error": error_text}, 503, {"Retry-After": "10"})
        except PollError:
            error_text = "The forum did not say whether this category is public. Send this again."
            return JSONResponse({"error": error_text}, 503, {"Retry-After": "10"})
        except BusyError as error:
            return JSONResponse({"error": str(error)}, 429, {"Retry-After": "1"})

    return answer


@_answering_in_json
async def post_messages(request: Request) -> Response:
    token = await _checked_token(request, TokenKind.MESSAGES)
    try:
        body = await _body_of(request)
    except TooLargeError as error:
        await run_in_threadpool(note_refused, current_store(), token, [str(error)])
        raise
    result = await run_in_threadpool(receive_messages, current_store(), token, body)
    counts = asdict(result)
    del counts["doubtful"]  # they are among the edited
    refused = [{"record": line, "cause": cause} for line, cause in counts.pop("refusals")]
    return JSONResponse({**counts, "refused": refused}, 422 if refused else 200)


@_answering_in_json
async def post_report(request: Request) -> Response:
    token = await _checked_token(request, TokenKind.MESSAGES)
    case_id = await run_in_threadpool(
        receive_report, current_store(), token, await _body_of(request)
    )
    return JSONResponse({"new": case_id is not None})


@_answering_in_json
async def post_score(request: Request) -> Response:
    await _checked_token(request, TokenKind.SCORE)
    body = await _body_of(request, MOST_BYTES)
    return JSONResponse(await run_in_threadpool(_request_scorer().answer, body))


@cache
def _request_scorer() -> RequestScorer:
    return RequestScorer(current_store())


@_answering_in_json
async def post_webhook(request: Request) -> Response:
    delivery = await run_in_threadpool(
        receive_webhook,
        current_store(),
        request.path_params["source"],
        request.headers.get("x-discourse-event", ""),
        request.headers.get("x-discourse-event-signature", ""),
        await _body_of(request),
    )
    refused = delivery.refused
    reply = {"ok": not refused, "refused": refused, "left_out": delivery.left_out}
    return JSONResponse(reply, 422 if refused else 200)


API_ROUTES = [
    Route(MESSAGES_PATH, post_messages, methods=["POST"]),
    Route(REPORTS_PATH, post_report, methods=["POST"]),
    Route(SCORE_PATH, post_score, methods=["POST"]),
    Route(WEBHOOK_PATH + "{source:path}", post_webhook, methods=["POST"]),
]
