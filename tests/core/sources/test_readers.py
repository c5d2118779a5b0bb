"""A new format is one class and one line in the list."""

import pytest

from core.message import Message
from core.sources import readers
from core.sources.formats.base import Format, RecordFormat, TableFormat
from core.sources.tables.unread import METADATA
from tests.support.reading import read


def shouted(fields, line):
    return Message(id="1", body=fields["body"].upper(), line=line)


class Loud(Format):
    def read_file(self, file, context):
        return iter([shouted({"body": file.whole()}, 1)]) if file.has_suffix((".loud",)) else None

    def for_record(self, record, context, times):
        return RecordFormat("Loud", shouted, ("body",), METADATA) if "volume" in record else None

    def for_table(self, table):
        return TableFormat("Loud", shouted) if table.has_any({"volume"}) else None


@pytest.mark.parametrize(
    ("name", "content", "body"),
    [
        ("a.loud", "hello", "HELLO"),
        ("a.jsonl", '{"body": "hello", "volume": 3}', "HELLO"),
        ("a.csv", "body,volume\nhello,3\n", "HELLO"),
        ("a.csv", "id,body\n1,hello\n", "hello"),
    ],
)
def test_a_listed_format_is_offered_files_records_and_tables(
    tmp_path, monkeypatch, name, content, body
):
    monkeypatch.setattr(readers, "FORMATS", (Loud, *readers.FORMATS))
    assert read(tmp_path / name, content).fields("body") == [(body,)]
