from classifiers.records import RECENT_MESSAGES, Turn, build_records


def record_at(turns, position):
    return build_records(turns, [position], lambda needed: {n: n for n in needed})[0]


def test_context_is_the_opener_the_parent_and_the_writers_last_message():
    turns = [Turn("a", opens=True), Turn("b", 0), Turn("a", 1), Turn("c", 0), Turn("b", 2)]
    record = record_at(turns, 4)
    assert (record.opener, record.parent, record.previous) == (0, 2, 1)
    assert record.history == ((0, True), (1, False), (2, True), (3, False), (4, False))


def test_a_deleted_or_later_parent_gives_way_to_the_message_before():
    turns = [Turn("a", opens=True), Turn("b", readable=False), Turn("c", 3), Turn("d", 1)]
    assert [record_at(turns, position).parent for position in (2, 3)] == [0, 2]


def test_the_author_of_a_deleted_opening_post_is_still_the_threads_author():
    record = record_at([Turn("a", opens=True, readable=False), Turn("a")], 1)
    assert (record.by_thread_author, record.opener) == (True, None)


def test_without_an_opening_post_nobody_is_the_threads_author():
    record = record_at([Turn("a"), Turn("a")], 1)
    assert (record.opens, record.by_thread_author, record.history) == (False, False, ())


def test_a_long_thread_loads_no_more_than_a_short_one():
    loaded = []

    def load(needed):
        loaded.extend(needed)
        return {n: n for n in needed}

    turns = [Turn(0, opens=True), *(Turn(n) for n in range(1, 5000))]
    build_records(turns, [4999], load)
    assert sorted(loaded) == [0, *range(5000 - RECENT_MESSAGES, 5000)]
