"""Facts about a message that a pattern finds better than a model. They explain; none decides."""

import re

_YOUNG = r"(?:1[0-7]|thirteen|fourteen|fifteen|sixteen|seventeen)"
_CHANNEL = r"(?:snap(?:chat)?|whatsapp|telegram|discord|kik|insta(?:gram)?|signal|skype)"
_PATTERNS = {
    "minor": (
        rf"\bi(?:'?m| am|(?:'?ve)? (?:just )?turned) (?:only |just |still |an? )?{_YOUNG}\b"
        r"(?![.,:]\d|%|'| ?(?:min|hour|hr|day|week|month|credit|kg|lb|pound|stone|mile|km|page"
        r"|percent|ft|feet|years? (?:sober|clean|in|older|younger|out|past)))"
        rf"|(?:^|\b(?:i|me|my|i'?m|i am) )[(\[]?(?:{_YOUNG} ?[mf]|[mf] ?{_YOUNG})\b"
        r"|\bi(?:'?m| am) (?:still )?(?:a minor|under ?age|under 18|in (?:middle|high) school"
        r"|in (?:the )?(?:[6-9]|1[01])th grade|in year (?:[7-9]|1[012]))\b"
    ),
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
_FIRST_PERSON = re.compile(r"\b(?:i|im|me|my|myself)\b")
_SECOND_PERSON = re.compile(r"\b(?:you|u|your|ur|youre|yourself)\b")
_BRIEF_WORDS = 8


def find_cues(text: str) -> list[str]:
    """The names of the patterns in tidied text, which has a sentence a line."""
    text = text.lower()
    found = [name for name, pattern in _COMPILED.items() if pattern.search(text)]
    if len(_FIRST_PERSON.findall(text)) > 3 * len(_SECOND_PERSON.findall(text)) + 1:
        found.append("about_self")
    if len(text.split(maxsplit=_BRIEF_WORDS)) < _BRIEF_WORDS:
        found.append("brief")
    return found
