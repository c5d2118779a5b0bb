import logging

import pytest

from core.errors import UnavailableError
from core.logs import configure_logging

WORDS = "what a member wrote"


@pytest.fixture
def log(caplog):
    factory = logging.getLogRecordFactory()
    configure_logging()
    yield logging.getLogger("some.library")
    logging.setLogRecordFactory(factory)


def test_an_exception_is_logged_by_kind_and_place_alone(log, caplog):
    try:
        try:
            int(WORDS)
        except ValueError as error:
            raise KeyError(WORDS) from error
    except KeyError as error:
        log.exception("It failed")
        log.error("It failed: %s", error)
        log.error(error)
    assert WORDS not in caplog.text
    assert all(part in caplog.text for part in ("ValueError", "KeyError", "int(WORDS)"))


def test_our_own_errors_keep_their_message(log, caplog):
    log.error("Stopped", exc_info=UnavailableError("The disk is full."))
    assert "The disk is full." in caplog.text
