"""The OpenAPI description. Its paths come from the list of routes, so that none is missing."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

from starlette.routing import BaseRoute, Mount, Route

from core.cases.reports import ReportReason
from core.library import requests
from core.library.scores import SCORE_COLUMNS
from core.reporting.export.columns import ColumnKind
from core.sources import limits
from dashboard.navigation import PAGES
from dashboard.server.api import MESSAGES_PATH, REPORTS_PATH, SCORE_PATH, WEBHOOK_PATH

OPENAPI_PATH = "/openapi.json"

Json = dict[str, Any]

_TEXT: Json = {"type": "string"}
_ANY_TEXT: Json = {"type": ["string", "null"]}
_NAME: Json = {"type": ["string", "number", "null"]}
_COUNT: Json = {"type": "integer"}
_FLAG: Json = {"type": "boolean"}


def describe_routes(open_routes: Iterable[BaseRoute], guarded_routes: Iterable[BaseRoute]) -> Json:
    paths: dict[str, Json] = {}
    for routes, usual in ((open_routes, _OPEN), (guarded_routes, _GUARDED)):
        for route in routes:
            assert isinstance(route, Route | Mount)
            methods = (route.methods or set()) - {"HEAD"} if isinstance(route, Route) else {"GET"}
            parameters = [_parameter(name, "path") for name in route.param_convertors]
            operations = paths.setdefault(route.path_format, {"parameters": parameters})
            for method in sorted(methods):
                own = _OPERATIONS.get(f"{method} {route.path_format}", {})
                summary = (route.name or "").replace("_", " ").strip().capitalize()
                operations[method.lower()] = {"summary": summary, **usual, **own}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Lightkeeper", "version": version("lightkeeper")},
        "paths": paths,
        "components": {"schemas": _SCHEMAS, "securitySchemes": _SECURITY},
    }


def _named(schema: str) -> Json:
    return {"$ref": f"#/components/schemas/{schema}"}


def _list_of(items: Json, **more: Any) -> Json:
    return {"type": "array", "items": items, **more}


def _object(properties: Mapping[str, Json], *, required: bool = True) -> Json:
    return {"type": "object", "properties": properties, "required": [*properties] * required}


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _errors(causes: Mapping[str, str]) -> Json:
    return {status: _json(cause, _named("Error")) for status, cause in causes.items()}


def _parameter(name: str, place: str, description: str = "") -> Json:
    required = place != "query"
    return {"name": name, "in": place, "required": required, "schema": _TEXT} | (
        {"description": description} if description else {}
    )


def _form(*fields: str) -> Json:
    schema = _object(dict.fromkeys(fields, _TEXT))
    return {"content": {"application/x-www-form-urlencoded": {"schema": schema}}}


_SECURITY = {
    "scoreToken": {"type": "http", "scheme": "bearer", "description": "A token for scoring."},
    "messagesToken": {"type": "http", "scheme": "bearer", "description": "A token for posting."},
    "signature": {"type": "apiKey", "in": "header", "name": "X-Discourse-Event-Signature"},
    "session": {
        "type": "apiKey",
        "in": "cookie",
        "name": "lightkeeper_session",
        "description": "Set by signing in. Over HTTPS its name begins with __Host-.",
    },
}
_SCHEMAS = {
    "Message": _object(
        {
            **dict.fromkeys(("title", "body", "url", "author_role"), _ANY_TEXT),
            **dict.fromkeys(("id", "thread_id", "parent_id", "community", "author"), _NAME),
            **dict.fromkeys(("created_at", "edited_at"), _NAME),
            "deleted": _FLAG,
        },
        required=False,
    ),
    "MessageOrText": {"anyOf": [_named("Message"), _TEXT]},
    "Scores": _object(
        {
            name: {
                "type": ["number" if kind is ColumnKind.NUMBER else "string", "null"],
                "description": meaning,
            }
            for name, kind, meaning, *_ in SCORE_COLUMNS
        }
    ),
    "Stored": _object(
        dict.fromkeys(("new", "edited", "deleted", "unchanged", "too_old", "forgotten"), _COUNT)
        | {"refused": _list_of(_object({"record": {"type": ["integer", "null"]}, "cause": _TEXT}))}
    ),
    "Report": _object(
        {
            "message_id": _NAME,
            "id": _NAME | {"description": "The report's own, by which a retry is recognised."},
            "reason": _ANY_TEXT | {"description": f"{', '.join(ReportReason)}, or your own."},
            "note": _ANY_TEXT | {"description": "The reporter's words, for moderators."},
        }
    )
    | {"required": ["message_id"]},
    "Delivery": _object({"ok": _FLAG, "refused": _list_of(_TEXT), "left_out": _list_of(_TEXT)}),
    "Health": _object({"ok": _FLAG, "problems": _list_of(_TEXT)}),
    "Error": _object({"error": _TEXT}),
}

_OPEN: Json = {
    "tags": ["browser"],
    "security": [],
    "responses": {"200": {"description": "A page or a file."}, "303": {"description": "Go on."}},
}
_GUARDED: Json = {
    "tags": ["browser"],
    "security": [{"session": []}],
    "responses": _OPEN["responses"]
    | {"401": {"description": "Not signed in."}, "403": {"description": "Not for this role."}},
}
_SHARED_ERRORS = {
    "400": "The body cannot be read. The error names the cause.",
    "401": "The credential is missing, wrong, revoked or of another kind.",
    "413": f"The body is over {limits.REQUEST_BYTES // 2**20} MB.",
    "503": "Send it again after Retry-After seconds.",
}
_SOME = _list_of(_named("MessageOrText"), maxItems=requests.MOST_MESSAGES)
_EARLIER = _SOME | {"description": "Its thread so far, in order, from the opening post."}

# What a route's name and its list do not say.
_OPERATIONS: dict[str, Json] = {
    f"POST {SCORE_PATH}": {
        "summary": "Score one message, or a batch. Nothing is stored or logged.",
        "operationId": "score",
        "tags": ["programs"],
        "security": [{"scoreToken": []}],
        "requestBody": _json(
            "One message, with any earlier ones; or a batch, threaded by thread_id or parent_id.",
            {
                "anyOf": [
                    {"allOf": [_named("Message"), _object({"earlier": _EARLIER}, required=False)]},
                    _object({"messages": _SOME}),
                    _SOME,
                ]
            },
        ),
        "responses": {
            "200": _json(
                "The one message's scores, or those of each in a batch, in its order.",
                {"anyOf": [_named("Scores"), _object({"scores": _list_of(_named("Scores"))})]},
            ),
            **_errors(
                _SHARED_ERRORS
                | {
                    "413": f"Over {requests.MOST_MESSAGES} messages, {requests.MOST_CHARACTERS:,} "
                    f"characters of text or {requests.MOST_BYTES // 2**20} MB.",
                    "429": f"{requests.MOST_AT_ONCE} requests are being scored. Send it again.",
                }
            ),
        },
    },
    f"POST {MESSAGES_PATH}": {
        "summary": "Store messages, for the scorer and the queue.",
        "operationId": "postMessages",
        "tags": ["programs"],
        "security": [{"messagesToken": []}],
        "requestBody": _json(
            "One message, a list of them, or JSON Lines.",
            {"anyOf": [_named("Message"), _list_of(_named("Message"))]},
        ),
        "responses": {
            "200": _json("All were taken.", _named("Stored")),
            "422": _json("Some were refused, and the rest were taken.", _named("Stored")),
            **_errors(_SHARED_ERRORS),
        },
    },
    f"POST {REPORTS_PATH}": {
        "summary": "Pass on a member's report of a message. It opens a case.",
        "operationId": "postReport",
        "tags": ["programs"],
        "security": [{"messagesToken": []}],
        "requestBody": _json("One report.", _named("Report")),
        "responses": {
            "200": _json("It was taken, or was known already.", _object({"new": _FLAG})),
            **_errors(_SHARED_ERRORS | {"404": "The message is not stored. Post it first."}),
        },
    },
    f"POST {WEBHOOK_PATH}{{source}}": {
        "summary": "Take an event from a Discourse forum.",
        "operationId": "postDiscourseEvent",
        "tags": ["programs"],
        "security": [{"signature": []}],
        "parameters": [_parameter("X-Discourse-Event", "header", "Such as post_created.")],
        "requestBody": _json("The event, as Discourse sends it.", {"type": "object"}),
        "responses": {
            "200": _json("It was taken, or left out on purpose.", _named("Delivery")),
            "422": _json("Its post was refused.", _named("Delivery")),
            **_errors(_SHARED_ERRORS),
        },
    },
    "GET /healthz": {
        "summary": "Whether the whole pipeline works.",
        "operationId": "health",
        "tags": ["programs"],
        "responses": {
            "200": _json("It works.", _named("Health")),
            "503": _json("It does not, for these causes.", _named("Health")),
        },
    },
    f"GET {OPENAPI_PATH}": {
        "summary": "This description.",
        "tags": ["programs"],
        "responses": {"200": _json("An OpenAPI document.", {"type": "object"})},
    },
    "GET /export/{table}.{ending}": {
        "summary": "Download a table as csv or parquet, or its dictionary as md.",
        "description": "It also takes the filters that stand in the Export page's address.",
        "parameters": [
            _parameter("study", "query", "Each study has its own pseudonyms."),
            _parameter("text", "query", "yes adds the masked words."),
            _parameter("identified", "query", "yes gives real ids and names, to an admin."),
        ],
    },
    "POST /sign-in": {"summary": "Sign in.", "requestBody": _form("username", "password")},
    "POST /welcome": {"summary": "Set a password, from the form of an invitation or reset link."},
    "GET /favicon.png": {"summary": "The icon."},
    "GET /assets/{path}": {"summary": "Styles, scripts and images."},
    **{f"GET /{page.path}": {"summary": f"The page “{page.title}”."} for page in PAGES},
}
