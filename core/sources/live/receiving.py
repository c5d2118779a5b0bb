"""What a forum sends us: native messages and reports under a token, and Discourse's webhooks."""

import hashlib
import hmac
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.credentials import hash_token
from core.cases.reports import Report, ReportReason, take_report
from core.errors import ForbiddenError, InvalidInputError, NotFoundError
from core.ingest.intake import IngestResult, Refusal, live_intake
from core.ingest.storing import BATCH_SIZE, ingest
from core.message import Message, key_of, parents_first, wording_digest
from core.sources import json_values
from core.sources.advice import API_TERMS
from core.sources.formats.base import ReadContext
from core.sources.json_records import RecordReader
from core.sources.json_values import Wrapper, unwrap
from core.sources.live.config import DiscourseConfig
from core.sources.live.discourse_api import DiscourseApi
from core.sources.live.discourse_posts import PostJson, PostReceiver
from core.sources.live.discourse_review import take_reviewable
from core.sources.live.feed import Delivery, Feed, PollError, Superseded, with_refusals
from core.sources.live.tokens import TokenKind, source_of_token
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, BadRow, ReadProblem, Skipped
from core.sources.readers import new_formats
from core.sources.times import TimeReader
from core.sources.values import lenient_id
from core.store import Store
from core.typed_input import typed_text
from db.ingest.lookup import locate_messages
from db.sources import feeds

_RETRY_WITHIN = timedelta(minutes=10)  # the same words sent later are a member's repost
_WEBHOOK_PATIENCE_SECONDS = 4  # for each question to the forum, which waits 20 for our answer
_NOT_SIGNED = "The signature does not match this source's webhook secret."


def receive_messages(store: Store, token: str, body: bytes) -> IngestResult:
    """One JSON object, an array of them, or JSON Lines. Refusals count records from 1."""
    source = source_of_token(store, token, TokenKind.MESSAGES)
    try:
        records = list(_records(_decode(body)))
    except BadFile as error:
        cause = f"Nothing was stored: {API_TERMS.reword(str(error).rstrip('.'))}."
        note_refused(store, token, [cause])
        raise InvalidInputError(cause) from None
    messages, refused, left_out = _read(records)
    messages = [messages[index] for index in parents_first(messages)]
    intake, result = live_intake(store, source), IngestResult(refusals=refused)
    for start in range(0, len(messages), BATCH_SIZE):
        with store.write() as session:
            if (row := feeds.token_hashed(session, hash_token(token), TokenKind.MESSAGES)) is None:
                raise ForbiddenError("The token has been revoked.")
            row.used_at = clock.now()
            batch = _number_reposts(session, intake.source_id, messages[start : start + BATCH_SIZE])
            result += ingest(session, intake, batch)
    causes = dict.fromkeys(result.refusals)
    refused = [Refusal(line, API_TERMS.reword(cause.rstrip("."))) for line, cause in causes]
    records = [record for record in records if not isinstance(record, Wrapper)]
    note_refused(store, token, [f"{_name(records, line)}: {cause}." for line, cause in refused])
    result.refusals = sorted(refused + left_out, key=lambda refusal: refusal.line or 0)
    return result


def receive_report(store: Store, token: str, body: bytes) -> int | None:
    """One JSON object. Returns the case that it opened or joined, or None if it changed nothing."""
    source_id = live_intake(store, source_of_token(store, token, TokenKind.MESSAGES)).source_id
    try:
        message_id, report = _read_report(body)
        with store.write() as session:
            if not (found := locate_messages(session, source_id, [("", message_id)])):
                raise NotFoundError(f"There is no message {message_id}. Post it, then report it.")
            return take_report(session, found[min(found)].message_id, report)
    except (InvalidInputError, NotFoundError) as error:
        note_refused(store, token, [f"A member's report was not taken: {error}"])
        raise


def note_refused(store: Store, token: str, causes: list[str]) -> None:
    """For the Sources page: the program that sent them may never tell a person."""
    if not causes:
        return
    with store.write() as session:
        if row := feeds.token_hashed(session, hash_token(token), TokenKind.MESSAGES):
            row.used_at = now = clock.now()
            lines = [f"{now:%d %b %H:%M} UTC. {cause}" for cause in causes]
            row.refusals = with_refusals(row.refusals, lines)


def receive_webhook(store: Store, source: str, event: str, signature: str, body: bytes) -> Delivery:
    """Also while polling is paused: Discourse does not send an event again."""
    with store.read() as session:
        row = feeds.feed_of(session, source) if source.isprintable() else None
        feed = row and Feed(store, row, polling=False)
    config = feed and feed.config
    if not (
        feed and isinstance(config, DiscourseConfig) and _is_signed(store, config, signature, body)
    ):
        raise ForbiddenError(_NOT_SIGNED)
    payload = _json_in(body)
    if not isinstance(payload, dict):
        raise InvalidInputError("The body is not one of Discourse's events.")
    try:
        with feed.writing() as (_, current):
            current.webhook_at = clock.now()
        with closing(DiscourseApi(config, store.environment, _WEBHOOK_PATIENCE_SECONDS)) as api:
            return _apply_event(PostReceiver(feed, config, api), event, payload)
    except Superseded:  # the source has just been removed
        raise ForbiddenError(_NOT_SIGNED) from None


def _read(records: list[Any]) -> tuple[list[Message], list[Refusal], list[Refusal]]:
    """The messages, what cannot be read, and what is left out on purpose."""
    options, line = ReadOptions(last_words=True), 0
    reader = RecordReader(ReadContext(options, new_formats()), TimeReader(options))
    messages, refused, left_out = [], [], []
    for record in records:
        line += not isinstance(record, Wrapper)
        try:
            outcomes = list(reader.read_all([(line, record)], "record"))
        except BadFile as error:  # what would end a file must not cost the other records
            outcomes = [ReadProblem(line, str(error))]
        for outcome in outcomes:
            if isinstance(outcome, Message):
                messages.append(outcome)
            elif isinstance(outcome, ReadProblem):
                refused.append(Refusal(outcome.line, outcome.cause))
            elif isinstance(outcome, Skipped):
                left_out.append(Refusal(line, f"was left out: {outcome.reason}"))
    return messages, refused, left_out


def _read_report(body: bytes) -> tuple[str, Report]:
    """With the id of the message that it is about."""
    sent = _json_in(body)
    if not (isinstance(sent, dict) and (message_id := lenient_id(sent.get("message_id")))):
        raise InvalidInputError("Send one JSON object, with the reported message's message_id.")
    reason, note = (sent.get(name) or "" for name in ("reason", "note"))
    if not (isinstance(reason, str) and isinstance(note, str)):
        raise InvalidInputError("A report's reason and note must be text.")
    known = next((each for each in ReportReason if each == reason.strip().lower()), None)
    note = typed_text(note if known else f"{reason}\n{note}", "The note", required=False)
    # Without an id, the same report is a retry for a while, and another member's after that.
    period = int(clock.now().timestamp() // _RETRY_WITHIN.total_seconds())
    key = lenient_id(sent.get("id")) or wording_digest(f"{known} {period}", note).hex()
    return message_id, Report(key, known or ReportReason.OTHER, note)


def _name(records: list[Any], line: int | None) -> str:
    record = records[line - 1] if line else None
    if id_ := lenient_id(record.get("id") if isinstance(record, dict) else None):
        return f"Message {id_}"
    return f"Record {line}" if line else "A request"


def _number_reposts(session: Session, source_id: int, messages: Sequence[Message]) -> list[Message]:
    """Give a repost an id of its own, since by its words alone it would pass for a duplicate."""
    unmarked = {key_of(message) for message in messages if _is_unmarked(message)}
    known = locate_messages(session, source_id, unmarked) if unmarked else {}
    postings = {key: feeds.last_posting(session, source_id, key) for key in unmarked & known.keys()}

    def numbered(message: Message) -> Message:
        key = key_of(message)
        if not _is_unmarked(message) or (last := postings.get(key)) is None:
            return message
        is_new = last.handled or clock.now() - last.arrived_at > _RETRY_WITHIN
        if is_new and not message.deleted:
            return replace(message, id=f"{key[1]}-{last.number + 1}")
        return replace(message, id=last.external_id)

    return [numbered(message) for message in messages]


def _is_unmarked(message: Message) -> bool:
    return message.id is None and message.created_at is None and not message.url


def _apply_event(posts: PostReceiver, event: str, payload: dict[str, Any]) -> Delivery:
    match payload:
        case {"post": dict(post)}:
            return _take_post(posts, event, post)
        case {"reviewable": dict(reviewable)}:
            posts.feed.note(hears_review=True)
            return take_reviewable(posts, reviewable)
        case {"topic": {"id": int(topic_id)}} if event == "topic_destroyed":
            posts.feed.withdraw(posts.ids_in_topic(topic_id))
        case {"topic": {"id": int(topic_id)}} if event == "topic_recovered":
            posts.doubt(posts.ids_in_topic(topic_id))  # some were deleted by themselves
        case {"user": {"id": int(user_id), "username": str(name)}}:
            posts.follow_names({user_id: name}, current=event == "user_updated")
        case {"post": _} | {"reviewable": _}:
            raise InvalidInputError("The body is not one of Discourse's events.")
        case _:
            return Delivery(left_out=["not about a post"])
    return Delivery()


def _take_post(posts: PostReceiver, event: str, post: PostJson) -> Delivery:
    post_id = lenient_id(post.get("id"))
    post = {"category_id": None, **post}  # unlike a reread post, this one says if it has any
    stored = posts.feed.stored([post_id]).get(post_id)
    if event == "post_destroyed":
        post = {**post, "deleted_at": post.get("deleted_at") or clock.now()}
    try:
        # A recovered post keeps its times, by which it would pass for a copy from before.
        recovered = event == "post_recovered" and (stored is None or stored.deleted)
        delivery = posts.deliver([post], current=recovered)
    except PollError:  # its category is unknown, and the forum cannot be asked
        posts.doubt([post_id])
        raise
    if event == "post_destroyed" and not delivery.messages:
        posts.feed.withdraw([post_id])  # it may have been public when it was stored
    return delivery


def _is_signed(store: Store, config: DiscourseConfig, signature: str, body: bytes) -> bool:
    secret = store.environment.secret(config.webhook_secret_variable)
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return bool(secret) and hmac.compare_digest(expected.encode(), signature.encode())


def _json_in(body: bytes) -> Any:
    try:
        return json_values.parse_json(_decode(body))
    except (BadFile, BadRow):
        raise InvalidInputError("The body is not JSON.") from None


def _decode(body: bytes) -> str:
    try:
        return body.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadFile("the body is not UTF-8") from None


def _records(text: str) -> Iterator[Any]:
    if not text.strip():
        raise BadFile("the body is empty")
    formats = new_formats()
    return (each for value in json_values.document_values(text) for each in unwrap(value, formats))
