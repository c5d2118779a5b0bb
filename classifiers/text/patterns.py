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
    if _ONLY_GREETINGS.fullmatch(text):
        found.append("only_greeting")
    return found
