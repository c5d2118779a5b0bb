from classifiers import labels, reasons


def test_every_code_that_the_heads_can_give_has_words():
    """A code without words would be left off the page in silence."""
    by_reply = reasons.REASONS_BY_REPLY
    assert tuple(by_reply) == labels.REPLY_LABELS
    for codes, words in (
        (labels.LEARNED_REASONS, reasons.REASONS),
        (labels.CONCERNS, reasons.CONCERN_WORDS),
        (labels.HARMS, reasons.HARM_WORDS),
        (labels.MARKS, reasons.MARK_WORDS),
        *((always + if_found, reasons.REPLY_REASONS) for always, if_found in by_reply.values()),
    ):
        assert set(codes) <= words.keys()
