"""Details that most forums edit out of a post, and that a pattern finds better than a model.

Some say who or where a member is. Others are amounts that a reader could copy: doses and weights.
"""

import re
from collections.abc import Collection

from classifiers.text.sentences import Span, split_message

AMOUNT = "amount"

_LINK = re.compile(r"(?:https?://|www\.)\S+")
_NUMBER = re.compile(r"(?<![\w$£€#=/.,+-])\+?\(?\d(?:[ .()-]{0,2}\d){8,14}(?![\w/%]|[.,-]\d)")
# Phone numbers open with a prefix or have North America's shape. Other long numbers do neither.
_DIALLED = re.compile(r"\+|\(?0[1-9]|(?:1[ .-]?)?\(?[2-9]\d\d\)?[ .-]{1,2}\d{3}[ .-]\d{4}$")
_DATE = re.compile(r"\d\d[.-]\d\d[.-](?:19|20)?\d\d(?: |$)")
# Free and shared-cost numbers, which no member has: North America, Britain, Ireland, Australia.
_SERVICE_PREFIX = re.compile(r"1?8(?:00|33|44|55|66|77|88)|(?:0|440?)(?:80[08]|3[034]|845)|1300")
_SERVICE = re.compile(
    r"(?i)\b(?:(?!online|offline|landline)\w*line|crisis|samaritans?|suicide prevention|nhs"
    r"|papyrus|shout|befrienders|beyond ?blue|headspace|trevor|rainn|nspcc|camhs|charity|clinic"
    r"|hospital|police|services?|cent(?:re|er)|24/7|24 hours|confidential|counsell?ors?)s?\b"
)
_OWN_NUMBER = re.compile(
    r"(?i)\b(?:(?:my|his|her) (?:\w+ )?(?:number|phone|mobile|cell|whatsapp)|hmu|hit me up"
    r"|(?:text|txt|call|ring|phone|message|msg|whatsapp|reach|add|contact) me)\b"
)

_ROAD = r"(?:road|rd|street|st|avenue|ave|lane|close|drive|crescent|terrace|gardens|grove|blvd"
_ROAD += r"|boulevard|court|place|way)"
_NAME = r"[A-Z][\w'’.-]*[a-z.]"
_SCHOOL = r"(?:academy|school|high|grammar|secondary|primary|sixth form|comprehensive)"
# Words that say what kind of school it is, and not which.
_ANY_SCHOOL = (
    r"(?:an?|the|my|your|his|her|our|their|this|that|no|any|some|an?other|same|new|old|different"
    r"|high|middle|junior|senior|primary|secondary|elementary|grammar|sixth|grade?|graduate|law"
    r"|med|medical|nursing|art|film|music|drama|business|trade|vet|summer|night|sunday|home|online"
    r"|public|private|boarding|catholic|christian|community|state|uni|university|college|school"
    r"|police|khan|work|bed|sleep|class|get|be|in|at|to|for|from|and|or|but|after|before|with)\b"
)
_PATTERNS = {
    "address": re.compile(
        rf"\b(?!10 Downing)\d{{1,5}}[a-z]?,? (?:(?!(?:Minute|Hour|Mile)){_NAME} ){{1,3}}"
        rf"(?=[A-Z])(?i:(?!way|place|court){_ROAD})\b"
        r"|(?i:\b(?:live|lives|living|address is|house is|come to) (?:at |on |in )?"
        rf"(?:(?:number|flat) \w+,? )?\d{{1,5}}[a-z]?,? (?:[a-z'’]+ ){{1,3}}{_ROAD}\b)"
        rf"|\b(?i:i live) (?:on|at) (?:{_NAME} ){{1,3}}(?i:{_ROAD})\b"
        r"|\b[A-PR-UWYZ][A-HK-Y]?\d[A-Z\d]? \d(?!AM|PM|HP|XP|GB|TB|DS)[ABD-HJLNP-UW-Z]{2}\b"
    ),
    "school": re.compile(
        rf"\b(?:at|to|from|attends?|school is) (?:(?!(?i:{_ANY_SCHOOL})){_NAME} ){{1,3}}"
        rf"(?:(?:Middle|Elementary|Junior) )?(?=[A-Z])(?i:{_SCHOOL})\b"
        r"|(?i:\b(?:i go to|i attend|my school is(?: called)?|(?:year|grade) \d+ at) "
        rf"(?:(?!{_ANY_SCHOOL})[a-z'’.]+ ){{1,3}}(?:middle )?(?:{_SCHOOL}|college)\b)"
    ),
    AMOUNT: re.compile(
        r"(?i)\b(?:goal|target) weight\W+(?:(?:is|of) )?\d|\bu?gw\W{0,3}\d{2}"
        r"|\b(?:down to|goal is|want to (?:be|weigh|reach)|get(?:ting)? (?:to|under|below))"
        r" (?:[234]\d(?:\.\d)? ?(?:kgs?|kilos?)|[6-9]\d ?(?:lbs?|pounds)|[4-6] ?(?:st|stone))\b"
        r"|\b(?:under|below|only|max|limit (?:is|of)|restrict\w* to) [1-8]\d0 ?k?cal(?:orie)?s?\b"
    ),
}
_DOSE = re.compile(
    r"(?i)\b(?:took|taken?|swallow\w*|downed|overdos\w+ on|od'?e?d on) (?:\w+ ){0,2}"
    r"(?:[1-9]\d{1,2}|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred) (?!m?c?g\b)(?:\w+ ){0,3}"
    r"(?:pills|tablets|capsules|painkillers|meds|antidepressants|paracetamol|tylenol|aspirin"
    r"|ibuprofen)\b"
)


def find_details(title: str, body: str, helplines: Collection[str] = ()) -> dict[str, Span]:
    """The first sentence with each kind: "phone", "address", "school" or AMOUNT.

    Quoted words count, as they need editing too. `helplines` are texts with numbers that do not.
    """
    found: dict[str, Span] = {}
    before = ""
    for sentence in split_message(title, body):
        words = _LINK.sub(" ", sentence.text)
        kinds = [kind for kind, pattern in _PATTERNS.items() if pattern.search(words)]
        if _DOSE.search(words):
            kinds.append(AMOUNT)
        if any(_is_personal(each, words, before, helplines) for each in _NUMBER.findall(words)):
            kinds.append("phone")
        for kind in kinds:
            found.setdefault(kind, (sentence.field, sentence.start, sentence.end))
        before = words
    return found


def _is_personal(number: str, sentence: str, before: str, helplines: Collection[str]) -> bool:
    digits = _digits(number)
    # Without its prefix, which is written in several ways.
    is_listed = any(digits[-9:] in _digits(helpline) for helpline in helplines)
    if is_listed or _SERVICE_PREFIX.match(digits) or _DATE.match(number):
        return False
    if _OWN_NUMBER.search(sentence):
        return True
    if _SERVICE.search(f"{before} {sentence}"):
        return False
    return bool(_DIALLED.match(number) or _OWN_NUMBER.search(before))


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
