"""Logs that cannot quote a member: an exception appears as its kind and its place."""

import logging
import traceback
from typing import Any

from core.errors import LightkeeperError


def configure_logging() -> None:
    """Call once in each long-running process. It covers libraries' loggers too."""
    make_record = logging.getLogRecordFactory()

    def make_safe_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.exc_info and record.exc_info[1]:
            record.exc_text = describe(record.exc_info[1])
            record.exc_info = None
        record.msg = _without_exception(record.msg)
        if isinstance(record.args, tuple):
            record.args = tuple(map(_without_exception, record.args))
        return record

    logging.setLogRecordFactory(make_safe_record)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")


def describe(error: BaseException) -> str:
    """The tracebacks of an error and its causes, without their messages."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return "\nwhich led to\n".join(
        "".join(traceback.format_tb(link.__traceback__)) + summarise(link)
        for link in reversed(chain)
    )


def summarise(error: BaseException) -> str:
    kind = type(error).__name__
    if isinstance(error, LightkeeperError):
        return f"{kind}: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{kind}: {error.strerror}"
    return kind


def _without_exception(value: Any) -> Any:
    return summarise(value) if isinstance(value, BaseException) else value
