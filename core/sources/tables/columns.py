"""Which column holds which field."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from core.sources.outcomes import BadFile

# The names of each field's column, best first. They match in any case and without separators.
_NAMES = {
    "id": "id comment_id message_id msg_id reply_id post_id pid",
    "thread_id": """thread_id topic_id link_id comment_link_id conversation_id submission_id
        discussion_id thread_url post_id thread""",
    "parent_id": """parent_id comment_parent_id parent_post_id parent_comment_id reply_to_id
        in_reply_to_id reply_to_message_id comment_parent reply_to in_reply_to parent""",
    "community": """community subreddit subreddit_name forum_name section_title category_name
        category_slug forum board category forum_id board_id node_id category_id""",
    "author": """author username author_name author_login comment_author post_author user
        poster member speaker posted_by commenter_name commenter sender_name sender creator from
        poster_id post_username user_id author_id member_id""",
    "created_at": """created_at created_utc comment_date post_time post_date created
        created_date date_created creation_date created_on posted_at posted_on date_posted
        posted timestamp date_utc datetime dateline date comment_time time_posted time""",
    "title": "title post_subject subject post_title",
    "body": """body comment_body comment_text text_com selftext post_text message raw cooked
        post_content post_body message_text message_body comment_content text text_data
        content pagetext comment post description caption""",
    "url": "permalink post_url link url",
    "author_role": "author_role role distinguished",
    "edited_at": "edited_at post_edit_time last_edit_date updated_at",
    "deleted": "deleted is_deleted",
    "label": "label triage_human triage",
    # What forums' own tables say in place of the fields above.
    "thread_title": "thread_title topic_title title_post topic_name thread_name",
    "opener_id": "topic_first_post_id first_post_id",
    "state": "message_state post_visibility",
    "thread_state": "discussion_state topic_visibility",
    "private": "is_pm is_dm is_private private_message",
    "archetype": "archetype topic_archetype",
    "restricted": "read_restricted",
    "attachments": "attachments attachment photo image image_url file",
    "deleted_at": "deleted_at",
    "guest": "post_username",
}


def simplify(name: Any) -> str:
    text = "" if name is None else unicodedata.normalize("NFKC", str(name))
    return re.sub(r"[\W_]+", "", text.casefold())


_CANDIDATES = {field: [simplify(name) for name in names.split()] for field, names in _NAMES.items()}
_KNOWN = {name for names in _CANDIDATES.values() for name in names}
BODY_NAMES = frozenset(_CANDIDATES["body"])
TIME_NAMES = frozenset(_CANDIDATES["created_at"] + _CANDIDATES["edited_at"])
CLOCK_NAMES = frozenset(_CANDIDATES["created_at"] + ["createdtime", "postedtime", "timeofday"])
TEXT_NAMES = BODY_NAMES | {*_CANDIDATES["title"], *_CANDIDATES["thread_title"]}


def header_score(cells: Sequence[Any], mapping: Mapping[str, str]) -> int:
    """How many of these cells name a known column; 0 if none names one of text."""
    names = {simplify(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200} - {""}
    mapped = {simplify(column) for column in mapping.values()}
    text_columns = [mapping[field] for field in ("body", "title") if mapping.get(field)]
    has_text = names & (TEXT_NAMES | set(map(simplify, text_columns)))
    if not has_text and not any(map(str.isdecimal, text_columns)):
        return 0
    return len(names & (_KNOWN | mapped))


def no_header() -> BadFile:
    return BadFile(
        "no row names a column of text, such as body, text, message or title. Name the column "
        "with --map body=COLUMN. If the file has no header, add --no-header and give each "
        "column's number"
    )


def choose_columns(
    names: Sequence[Any], mapping: Mapping[str, str], passed_over: Collection[int] = ()
) -> dict[str, int]:
    """Each field's place among `names`. Only a mapping can choose one that is `passed_over`."""
    simple = [simplify(name) for name in names]
    places = {
        field: _mapped_place(field, column, names, simple)
        for field, column in mapping.items()
        if column
    }
    for field, candidates in _CANDIDATES.items():
        if field in mapping:
            continue
        for candidate in candidates:
            found = [
                place
                for place, name in enumerate(simple)
                if name == candidate and place not in (*places.values(), *passed_over)
            ]
            if len(found) > 1:  # as a join of posts and threads leaves them
                raise BadFile(
                    f"columns {found[0] + 1} and {found[1] + 1} are both named "
                    f"{names[found[0]]}. Choose one with --map {field}={found[0] + 1}"
                )
            if found:
                places[field] = found[0]
                break
    return places


def _mapped_place(field: str, column: str, names: Sequence[Any], simple: Sequence[str]) -> int:
    if column in names:
        return names.index(column)
    if simplify(column) and simplify(column) in simple:
        return simple.index(simplify(column))
    if column.isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise BadFile(f"there is no column {column!r}, which was mapped to {field}")
