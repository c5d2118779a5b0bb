"""How a copy is judged against the stored message of its id."""

from dataclasses import replace
from datetime import timedelta

import pytest

from core.ingest.edits import CopyComparison, EditVerdict
from db.ingest.lookup import StoredMessage
from tests.support.forum import START, post

EARLY, LATE, NOW, AHEAD = (START + timedelta(hours=hours) for hours in (1, 2, 3, 4))
FILE, SAME_FILE, LIVE = 2, 1, None

STORED = StoredMessage(**dict.fromkeys(StoredMessage._fields))._replace(
    thread="t", thread_given=True, author="ann", created_at=START, title="", body="Old.",
    kind="", deleted=False, revision=0, import_id=SAME_FILE,
)  # fmt: skip
COPY = post("1", body="New.")

NO_TIME, OTHER_TIME = {"created_at": None}, {"created_at": EARLY}
WITH_SECONDS = {"created_at": START + timedelta(seconds=37)}
NO_AUTHOR, OTHER_AUTHOR = {"author": None}, {"author": "bo"}
ELSEWHERE, LINK = {"thread_id": "u"}, {"url": "https://example.org/1"}
OLD_WORDS, SEEN, EMPTY = {"body": "Old."}, {"seen_before": True}, {"body": ""}
EDITED_EARLY, EDITED_LATE = {"edited_at": EARLY}, {"edited_at": LATE}
DELETES, CURRENT = {"deleted": True, "body": ""}, {"current": True}
GONE = {"deleted": True, "title": None, "body": None, "revision": 1}
ERASED = GONE | NO_AUTHOR | {"forgotten_at": LATE}
ROUNDED = {"id": "1234567890123450000"}

# What is special about the stored message and the copy, how the copy came, and the verdict.
TABLE = {
    "a repeat": ({}, OLD_WORDS, FILE, "SAME"),
    "a repeat under a new name": ({}, OLD_WORDS | OTHER_AUTHOR, FILE, "SAME"),
    "a repeat in another zone": ({}, OLD_WORDS | OTHER_TIME, FILE, "SAME"),
    "a repeated deletion": (GONE, DELETES, FILE, "SAME"),
    "new words": ({}, {}, FILE, "EDIT"),
    "a time that now has seconds": ({}, WITH_SECONDS, FILE, "EDIT"),
    "a later edit": (EDITED_EARLY, EDITED_LATE, FILE, "EDIT"),
    "two edits at one time": (EDITED_EARLY, EDITED_EARLY, FILE, "EDIT"),
    "an edit that empties it": ({}, EMPTY, FILE, "EDIT"),
    "a dated edit under a new name": ({}, EDITED_LATE | OTHER_AUTHOR, FILE, "EDIT"),
    "a live edit under a new name": ({}, OTHER_AUTHOR, LIVE, "EDIT"),
    "a live edit with only an id": ({}, NO_TIME | NO_AUTHOR, LIVE, "EDIT"),
    "an undated edit with its link": (NO_TIME | LINK, NO_TIME | LINK, FILE, "EDIT"),
    "a live change back": ({}, SEEN, LIVE, "EDIT"),
    "a row that has lost its edit time": (EDITED_LATE, CURRENT | SEEN, LIVE, "EDIT"),
    "restored": (GONE, SEEN, FILE, "EDIT"),
    "restored and edited": (GONE | EDITED_EARLY, EDITED_LATE, FILE, "EDIT"),
    "restored, as the forum shows": (GONE | EDITED_LATE, SEEN | CURRENT, LIVE, "EDIT"),
    "edited after it was forgotten": (ERASED, {"edited_at": NOW}, LIVE, "OLDER"),
    "a deletion": ({}, DELETES, FILE, "DELETION"),
    "a deletion with only an id": (EDITED_LATE, DELETES | NO_TIME | NO_AUTHOR, LIVE, "DELETION"),
    "an earlier edit": (EDITED_LATE, EDITED_EARLY, LIVE, "OLDER"),
    "the original again": (EDITED_LATE, SEEN, LIVE, "OLDER"),
    "the original after a dated deletion": (GONE | EDITED_LATE, SEEN, FILE, "OLDER"),
    "overtaken by its deletion": (GONE | {"revision": 0}, {}, LIVE, "OLDER"),
    "a deletion from before it returned": (EDITED_LATE, DELETES | EDITED_EARLY, LIVE, "OLDER"),
    "as it was while held": ({}, {"kind": "held"}, LIVE, "OLDER"),
    "twice in one file": ({}, {}, SAME_FILE, "DOUBTFUL_EDIT"),
    "no edit time after one": (EDITED_EARLY, {}, LIVE, "DOUBTFUL_COPY"),
    "no edit time after a dated deletion": (GONE | EDITED_LATE, {}, FILE, "DOUBTFUL_COPY"),
    "a change back, or an old file": ({}, SEEN, FILE, "DOUBTFUL_COPY"),
    "no creation time": (NO_TIME, NO_TIME, FILE, "DOUBTFUL_COPY"),
    "another creation time": ({}, OTHER_TIME, LIVE, "DOUBTFUL_COPY"),
    "another author": ({}, OTHER_AUTHOR, FILE, "DOUBTFUL_COPY"),
    "a stored time still to come": ({"edited_at": AHEAD}, EDITED_LATE, FILE, "DOUBTFUL_COPY"),
    "a rounded id": ({}, ROUNDED, FILE, "ID_REUSED"),
    "two authors in one file": ({}, OTHER_AUTHOR, SAME_FILE, "ID_REUSED"),
    "another author and time": ({}, OTHER_AUTHOR | OTHER_TIME, LIVE, "ID_CONFLICT"),
    "another author and no time": ({}, OTHER_AUTHOR | NO_TIME, FILE, "ID_CONFLICT"),
    "another time and thread": ({}, OTHER_TIME | ELSEWHERE, FILE, "ID_CONFLICT"),
    "a deletion from another time": ({}, DELETES | OTHER_TIME, LIVE, "ID_CONFLICT"),
    "erased": (ERASED, CURRENT | EDITED_EARLY, LIVE, "FORGOTTEN"),
}


@pytest.mark.parametrize(("stored", "copy", "came", "verdict"), TABLE.values(), ids=TABLE)
def test_verdict(stored, copy, came, verdict):
    fields = {name: value for name, value in copy.items() if name not in SEEN}
    seen_before = copy.get("seen_before", False)
    pair = CopyComparison(
        replace(COPY, **fields), STORED._replace(**stored), came, seen_before, NOW
    )
    assert pair.verdict() == EditVerdict[verdict]
