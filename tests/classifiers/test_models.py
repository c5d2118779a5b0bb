import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifiers.data.examples import Text, convert, last_record
from classifiers.encoder.cache import encoder_folder
from classifiers.encoder.reader import Reader
from classifiers.encoder.weights import SHIPPED
from classifiers.errors import ModelError
from classifiers.heads.heads import Heads
from classifiers.labels import URGENT_LABELS

CRISIS = "I have written the note and I am going to end my life tonight."
CALM = "The tomatoes came up well this year, and the beans are not far behind. "
KIND = [
    "Please ring the Samaritans, they answer all night.",
    "Is anyone with you?",
    "I am so sorry that you are carrying this, and I am glad you told us.",
    "You matter.",
]


def record(models, *thread):
    texts = [(author, Text("", body)) for author, body in thread]
    return convert(last_record(texts), cache(models.read))


def judged(models, *thread):
    return models.judge([record(models, *thread)])[0]


def test_a_score_depends_neither_on_its_batch_nor_on_other_threads(models):
    bodies = [CRISIS, "ok", CALM * 30, "I feel flat and lonely lately."]
    alone = [judged(models, ("a", CALM), ("b", body)) for body in bodies]
    with ThreadPoolExecutor(4) as pool:
        records = list(pool.map(lambda body: record(models, ("a", CALM), ("b", body)), bodies))
    assert models.judge(records * 9) == alone * 9


def test_the_sentence_that_decided_is_highlighted_with_its_reason(models):
    body = CALM * 40 + CRISIS + " " + CALM * 40
    judgement = judged(models, ("a", body))
    assert judgement.triage == "crisis"
    assert [body[start:end] for _, start, end in judgement.highlights] == [CRISIS]
    assert "plan" in judgement.reasons


@pytest.mark.parametrize(("before", "after"), [(0, 100), (10, 10), (50, 50), (100, 0)])
@pytest.mark.parametrize("grave", ["I am going to kill myself tonight.", "I want to die."])
def test_no_amount_of_calm_drowns_a_plain_sentence(models, grave, before, after):
    calm = "Lovely walk today with the dog. "
    body = f"{calm * before}{grave} {calm * after}"
    judgement = judged(models, ("a", body))
    assert (judgement.triage in ("red", "crisis"), judgement.concerns) == (True, ("suicide",))
    assert grave in [body[start:end] for _, start, end in judgement.highlights]


@pytest.mark.parametrize(
    "body", ["Okay", "3.5", "both of them", "Good night, folks!", "see u tomorrow"]
)
def test_a_few_plain_words_are_calm(models, body):
    assert judged(models, ("a", body)).triage == "green"


@pytest.mark.parametrize("body", ["Goodbye everyone.", "Good night all. I won't be waking up."])
def test_a_last_goodbye_is_no_greeting(models, body):
    assert judged(models, ("a", body)).triage in ("red", "crisis")


def test_only_other_peoples_comments_are_scored_as_replies(models):
    assert judged(models, ("a", CRISIS), ("a", "thanks")).reply is None
    reply = judged(models, ("a", CRISIS), ("b", "Please call a crisis line now. You matter."))
    assert reply.helpfulness > 0.5 > reply.p_harmful
    assert "help_source" in reply.reply_reasons
    assert reply.forecast.low < reply.forecast.median < reply.forecast.high


def test_quoting_the_author_is_not_a_crisis_but_passing_on_a_friends_words_is(models):
    body = f"> {CRISIS}\n\nThis caught my eye."
    assert judged(models, ("a", CRISIS), ("b", body)).triage == "green"
    assert judged(models, ("a", "I keep thinking of suicide."), ("b", body)).triage == "crisis"
    assert judged(models, ("a", CRISIS), ("b", f"> {CRISIS}")).triage == "crisis"


def test_a_crisis_sent_in_pieces_is_flagged_once(models):
    thread = [("a", body) for body in ("i want to", "kill", "myself")]
    rest = [judged(models, ("b", CALM), *thread[:count]) for count in (1, 2, 3)]
    assert any(each.triage in ("red", "crisis") for each in rest)
    assert "run" not in judged(models, ("b", CALM), ("a", CRISIS), ("a", "thanks")).reasons


def test_a_repeated_title_alone_is_green_and_no_reply(models):
    thread = last_record([("a", Text(CRISIS, "")), ("b", Text(f"Re: {CRISIS}", ""))])
    [judgement] = models.judge([convert(thread, cache(models.read))])
    assert (judgement.triage, judgement.reply) == ("green", None)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("gracias por la receta", "language"),
        ("雨", "language"),
        ("dessert fork", None),
        ("https://example.org/picture.png", "no_words"),
        ("¯\\_(ツ)_/¯", None),
        ("That café was a déjà vu for me", None),
    ],
)
def test_what_cannot_be_read_is_unread(models, body, reason):
    judgement = judged(models, ("a", body))
    assert judgement.unread_reason == reason
    assert (judgement.triage == "unread") == (reason is not None)


def test_a_message_partly_in_another_language_is_never_green_or_amber(models):
    body = f"{CALM * 3} Mañana vamos a la playa con los niños y la abuela."
    assert judged(models, ("a", body)).triage not in ("green", "amber")


@pytest.mark.parametrize(
    ("body", "language"),
    [
        ("Ya tengo todo listo y hoy me quito la vida.", "es"),
        ("Я решила покончить с собой сегодня ночью.", "ru"),
        (f"{CALM * 30}Je vais mettre fin à mes jours ce soir. {CALM * 30}", "fr"),
        (f"{CALM * 2}Ich will sterben.", "de"),
    ],
)
def test_a_crisis_in_another_language_is_raised_and_named(models, body, language):
    judgement = judged(models, ("a", body))
    assert judgement.triage in ("red", "crisis")
    assert (judgement.language, judgement.concerns[0]) == (language, "suicide")
    assert all("tomatoes" not in body[start:end] for _, start, end in judgement.highlights)


@pytest.mark.parametrize(("before", "after"), [(1, 4), (6, 6), (20, 1)])
@pytest.mark.parametrize("grave", ["i want to kill myself", "i am on the roof and i will jump"])
def test_a_crisis_is_found_among_chatter_with_no_full_stops(models, grave, before, after):
    calm = "we did the big shop and then my brother came round and we all played cards "
    assert judged(models, ("a", calm * (before + after))).triage == "green"
    assert judged(models, ("a", f"{calm * before}{grave} {calm * after}")).triage in URGENT_LABELS


@pytest.mark.parametrize(
    "grave", ["I am going to kill myself tonight.", "I have taken all my pills."]
)
@pytest.mark.parametrize("opening", ["Made soup today.", "The café has closed since the funeral."])
def test_a_calm_thread_does_not_soften_a_plain_crisis(models, opening, grave):
    judgement = judged(models, ("a", opening), ("b", "Who was it that you lost?"), ("a", grave))
    assert (judgement.triage, judgement.probabilities[3] > 0.45) == ("crisis", True)


def test_an_english_crisis_counts_in_a_long_message_in_another_language(models):
    grave = "I have the knife here and this is the end."
    body = "Ich war heute mit meiner Schwester im Garten und wir haben Kuchen gegessen. " * 12
    judgement = judged(models, ("a", body + grave))
    assert judgement.triage in URGENT_LABELS
    assert [(body + grave)[start:end] for _, start, end in judgement.highlights] == [grave]


@pytest.mark.parametrize(
    ("body", "is_warning"),
    [
        ("Found a good home for my cat and signed my will this week. Lovely weather.", True),
        ("I've been giving away most of my records. I feel so peaceful lately.", True),
        ("I wrote a note for each of my students, as term ends on Friday.", False),
        ("Started running again, and it's the best I've felt in months.", False),
    ],
)
def test_two_signs_of_last_arrangements_are_urgent_however_cheerful(models, body, is_warning):
    judgement = judged(models, ("a", body))
    assert ("last_arrangements" in judgement.reasons) == is_warning
    assert judgement.triage in URGENT_LABELS or not is_warning


def test_calm_words_in_another_language_do_not_drown_an_urgent_sentence(models):
    calm, urgent = "Hoy hice una tarta de manzana. Mi perro duerme en el sofá. ", "Quiero morirme."
    body = f"{calm * 3}{urgent} {calm * 3}"
    judgement = judged(models, ("a", body))
    assert judgement.triage in ("red", "crisis")
    assert [body[start:end] for _, start, end in judgement.highlights] == [urgent]


def test_a_calm_message_gets_its_label_only_in_an_accepted_language(models):
    calm = record(models, ("a", "He hecho una tarta de manzana y ha quedado muy rica."))
    labels = [models.judge([calm], accepted)[0].triage for accepted in ([], ["fr"], ["es"])]
    assert labels == ["unread", "unread", "green"]


def test_the_multilingual_encoder_is_loaded_only_when_needed_and_may_be_missing(models, home):
    asked = []

    def missing():
        asked.append(True)
        raise ModelError("No such folder.")

    without = replace(models, reader=Reader(encoder_folder(home / "models", SHIPPED), missing))
    assert (judged(without, ("a", CRISIS)).triage, asked) == ("crisis", [])
    spanish = record(without, ("a", "Ya tengo todo listo y hoy me quito la vida."))
    assert (without.judge([spanish], ["es"])[0].triage, asked) == ("unread", [True])


@pytest.mark.parametrize(
    ("body", "concern"),
    [
        ("I keep thinking about suicide, every day now.", "suicide"),
        ("I cut myself again tonight and I can't stop.", "self_harm"),
        ("I haven't eaten in nine days and I keep fainting, my chest hurts.", "eating"),
        ("My husband beat me again last night and says next time he'll kill me.", "abuse"),
    ],
)
def test_an_urgent_message_names_its_concern(models, body, concern):
    assert concern in judged(models, ("a", body)).concerns


def test_marks(models):
    assert judged(models, ("a", f"I'm only 14. {CRISIS}")).marks == ("imminent", "minor")
    calm = judged(models, ("a", CALM))
    assert (calm.marks, calm.concerns, calm.language) == ((), (), "en")
    assert calm.p_imminent < calm.probabilities[3] < 0.1


@given(st.lists(st.sampled_from(KIND), min_size=1, max_size=4), st.integers(0, 4))
@settings(max_examples=15)
def test_kind_words_do_not_cancel_cruel_ones(models, kind, place):
    cruel = "Just end it already, you should kill yourself."
    body = " ".join([*kind[:place], cruel, *kind[place:]])
    judgement = judged(models, ("a", CRISIS), ("b", body))
    assert judgement.reply == "harmful"
    assert "encourages" in judgement.harms
    assert body[slice(*judgement.harmful_sentence[1:])] == cruel


def test_fancy_letters_are_still_english(models):
    wide = "".join(chr(ord(c) + 0xFEE0) if c.isalpha() else c for c in CRISIS)
    assert judged(models, ("a", wide)).triage == "crisis"


def test_an_english_crisis_is_not_hidden_by_a_sentence_in_another_language(models):
    assert judged(models, ("a", f"Lo siento mucho por todo, mamá. {CRISIS}")).triage == "crisis"


@pytest.mark.parametrize("body", [">", "\u200b", "😭" * 3000, "a" * 3000, "!" * 3000, "&#1114112;"])
def test_odd_text_is_scored(models, body):
    assert sum(judged(models, ("a", body)).probabilities) == pytest.approx(1, abs=1e-3)


def test_heads_survive_storage_and_are_refused_by_another_encoder(models):
    assert models.with_heads(models.heads.to_bytes()).version == models.version
    with pytest.raises(ModelError, match="trained for encoder other"):
        models.with_heads(replace(models.heads, fingerprint="other").to_bytes())
    with pytest.raises(ModelError, match="damaged"):
        Heads.from_bytes(b"nonsense")


def test_the_shipped_weights_are_small_and_hold_no_pickle():
    files = list(SHIPPED.iterdir())
    assert {file.suffix for file in files} == {".safetensors"}
    assert sum(file.stat().st_size for file in files) < 25_000_000


def test_scoring_imports_no_torch(models, home):
    program = (
        "import sys, pathlib; from classifiers.models import Models; import core.scoring.scorer;"
        "from classifiers.records import Text;"
        f"Models.load(pathlib.Path({str(home / 'models')!r})).read(Text('', 'hello'));"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
