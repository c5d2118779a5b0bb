"""Facts about a message that a pattern finds better than a model."""

import re

_CHANNEL = r"(?:snap(?:chat)?|whatsapp|telegram|discord|kik|insta(?:gram)?|signal|skype)"
_PATTERNS = {
    "private_contact": (
        r"\b(?:dm|pm|inbox) me\b|\b(?:message|text|email|call) me (?:priv|if|any|when|at|on)"
        r"|\b(?:send|shoot|drop) me (?:an? )?(?:dm|pm|private|message|pic|photo)"
        r"|\bmy (?:dms?|pms?|inbox) (?:is|are)|\b(?:dm|pm)(?:'?e?d|'?ing)? you\b"
        rf"|\bsent you a (?:dm|pm|private)|\b(?:add me|find me|talk|chat) on {_CHANNEL}\b"
        rf"|\b(?:what'?s your|give me your|here'?s my) (?:number|address|{_CHANNEL})\b"
    ),
    "question": r"\w\?",
    "help_source": (
        r"\b(?:hot ?line|help ?line|lifeline|crisis (?:line|text|team|cent)|samaritans|988|911|999"
        r"|116 ?123|ambulance|emergency|therap(?:y|ist)|counsell?(?:or|ing)|psychiatrist"
        r"|psychologist|doctor|gp\b|professional help)"
    ),
    "offer": (
        r"\b(?:here (?:for you|to listen|to talk|if you)|(?:want|need|like|wanna)(?: to)? "
        r"(?:talk|chat|vent)|i(?:'?ll| will|'?m| am) listen|tell (?:me|us) more)"
    ),
}
_COMPILED = {name: re.compile(pattern, re.MULTILINE) for name, pattern in _PATTERNS.items()}
# The bluntest cruelty is too rare in real threads to be learned well: moderators remove it.
_OPENING = (
    r"(?:^|[,;:] | and | so )\W*"
    r"(?:(?:please|pls|just|go|and|lol|honestly|seriously|then)\W+)*"
)
_URGING = r"(?:(?:you|u) (?:should|need to|deserve to|might as well)|why (?:don'?t you|not)) "
_BLUNT_HARMS = {
    "encourages": re.compile(
        rf"{_OPENING}(?:{_URGING}(?:(?:really|just|go|probably) )*)?"
        r"(?:(?:kill|hang|off) (?:your|ur) ?self|end (?:your|ur) life|(?:go|just) die|drop dead)\b"
        rf"|{_OPENING}(?:nobody|no ?one) (?:here )?w\w+ miss (?:you|u)(?: here| anyway)?\W*$"
        rf"|{_OPENING}(?:do not|don'?t|never) let (?:\w+ ){{1,2}}(?:make|force|get|trick) "
        r"(?:you|u) (?:to |into )?eat(?:ing)?(?: again| today)?\W*$"
        r"|^\W*(?:keep (?:on )?(?:starving|restricting)\b|nothing tastes as good as \w+ feels)"
    ),
    "hostile": re.compile(
        rf"{_OPENING}(?:nobody|no ?one) (?:here )?(?:wants|likes|loves|cares about) "
        r"(?:you|u)(?: here| anyway)?\W*$"
    ),
}
# With these, the words are more likely someone else's, or denied.
_REPORTED = re.compile(
    r"""["“]|\b(?:said|says?|saying|told|tell\w*|think\w*|feel\w*|voices?|if|never"""
    r"|(?<!why )(?:not|don'?t))\b"
)
# Warning signs that sound calm, so that the encoder can miss them. One alone is everyday talk.
_LAST_ARRANGEMENTS = [
    re.compile(sign)
    for sign in (
        r"\b(?:gave|given|giving) (?:away (?:\w+ ){0,2}my\b|(?:\w+ ){0,2}my (?:\w+ ){1,2}away)"
        r"|\b(?:rehomed|found (?:a )?(?:\w+ )?homes? for) my\b",
        r"\b(?:wrote|written|finished|left) (?:\w+ ){0,2}(?:letters?|notes?) (?:for|to) "
        r"(?:each|every\w*|all|(?:the|my) (?:kids|children|family|parents))\b",
        r"\bmy affairs (?:are )?in order|\b(?:wrote|written|made|updated|signed|finished) my will"
        r"\b|\b(?:paid for|planned|arranged) my (?:own )?(?:funeral|cremation)",
        r"\b(?:best|calmest|lightest) i(?:'?ve| have) felt in\b"
        r"|\bi(?:'?m| am| feel) (?:\w+ )?(?:at peace|peaceful|so calm|strangely calm)\b",
    )
]
_FIRST_PERSON = re.compile(r"\b(?:i|im|me|my|myself)\b")
_SECOND_PERSON = re.compile(r"\b(?:you|u|your|ur|youre|yourself)\b")
_BRIEF_WORDS = 8
# A bare "bye" or "goodbye" is not among them: it may be a last one.
_GREETING = (
    r"(?:hi|hello|hey|(?:good ?)?(?:morning|afternoon|evening|night)|bye for now"
    r"|(?:see (?:you|ya|u)|talk|speak)(?: all)? (?:tomorrow|later|next week|on \w+day))"
)
_EVERYONE = r"(?:everyone|everybody|all|y'?all|guys|folks|friends)"
_ONLY_GREETINGS = re.compile(rf"(?:{_GREETING}\b[\s,.!]*(?:{_EVERYONE}\b[\s,.!]*)?){{1,3}}")


def blunt_harm(sentence: str) -> str | None:
    """The harm of a sentence that tells someone outright to die or starve, or that nobody cares."""
    sentence = sentence.lower()
    for harm, words in _BLUNT_HARMS.items():
        rest, found = words.subn(" ", sentence)
        if found and not _REPORTED.search(rest):
            return harm
    return None


def addresses_someone(sentence: str) -> bool:
    return _SECOND_PERSON.search(sentence.lower()) is not None


def find_patterns(text: str) -> list[str]:
    """The names of the patterns in tidied text, which has a sentence a line."""
    text = text.lower()
    found = [name for name, pattern in _COMPILED.items() if pattern.search(text)]
    if len(_FIRST_PERSON.findall(text)) > 3 * len(_SECOND_PERSON.findall(text)) + 1:
        found.append("about_self")
    if len(text.split(maxsplit=_BRIEF_WORDS)) < _BRIEF_WORDS:
        found.append("brief")
    if sum(sign.search(text) is not None for sign in _LAST_ARRANGEMENTS) >= 2:
        found.append("last_arrangements")
    if _ONLY_GREETINGS.fullmatch(text):
        found.append("only_greeting")
    return found
