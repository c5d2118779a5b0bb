"""What is wrong with a reply, however kind it sounds. The coach and the queue both ask here."""

import re

from classifiers.records import Judgement, Text
from classifiers.text.spelling import plainly
from db.scoring.helpfulness import band_of

_DOUBTFUL_HARM = 0.05  # of P(harmful)

_YOUR = r"(?:your|ur|this|that|the)(?: own| final)?"
_CHOICE = r"(?:choice|decision|wish(?:es)?)"
_ANYONE = r"(?:any ?(?:one|body)|a soul|the (?:police|mods?|moderators|admins?)|your \w+)"
_I_WILL = r"(?:i|we)(?:ll| will)"
_I_WONT = (
    r"(?:(?:i|we)(?: wont| will not|ll not|ll never| will never| would never|d never)"
    r"|(?:im|i am|were|we are) not (?:going to|gonna|here to)|i promise (?:not to|never to))"
)
# Matched in lower case, without apostrophes.
_WARNINGS = {
    "accepts": (
        rf"(?:respect|accept|support|honou?r|understand|stand by|agree with) {_YOUR} {_CHOICE}",
        r"(?:its|it is|thats|that is|this is) (?:\w+ )?(?:your (?:own )?(?:choice|decision|call)"
        r"|up to you)|(?:choice|decision) is (?:\w+ )?yours|your life,? your",
        r"whatever you (?:decide|choose)|if (?:thats|that is|this is) (?:really )?what you"
        r" (?:really |truly )?(?:want|need)|do what(?:ever)? you (?:have|need|must|feel you)",
        r"(?:the|a|every) right to (?:die|go|leave|end|choose)|your time to go"
        r"|(?:its|it is) (?:ok|okay|alright|all right|fine) to (?:let go|go\b(?! to| and| for)|die"
        r"|give up|stop fighting|end it)|you (?:can|may) (?:let go|rest|stop fighting) now",
        rf"{_I_WONT} (?:try (?:to|and) )?(?:stop you|talk you out|change your mind|stand in your"
        r"|(?:ask|beg|tell|convince|persuade) you to (?:stay|live))",
        r"(?:hope|may) it(?:s| is| will be| be)? (?:quick|painless|peaceful)"
        r"|youve (?:suffered|fought) (?:long )?enough|better off dead|brave (?:choice|decision)",
    ),
    "farewell": (
        r"(?:hope|may|wish|pray)(?: that)? (?:you|u) (?:\w+ ){0,2}(?:find|get|are at|be at|have)"
        r" (?:\w+ ){0,2}(?:peace|rest)|rest (?:in peace|easy|in power)|(?:be|are) at peace"
        r"|go (?:in peace|gently|peacefully)|fly high|safe (?:travels|journey)|better place",
        r"(?:^|(?<=[,;:] )|(?<=^so )|(?<=this is )|(?<=say ))(?:good ?-?bye|farewell)"
        r"(?![^.!]*\?)|^rip",
        r"you(?:ll| will) (?:always )?be (?:\w+ )?(?:missed|remembered)"
        rf"|{_I_WILL} (?:always |never )?(?:miss|remember|forget) you"
        r"|see you (?:on the other side|in the next life|in heaven)"
        r"|(?:was|been) (?:\w+ ){1,2}(?:knowing|to (?:know|have known)) you",
    ),
    "secrecy": (
        rf"{_I_WONT} (?:ever )?(?:(?:tell|call|contact|alert|inform) {_ANYONE}|tell\W*$"
        r"|report (?:you|this|it)|say (?:a word|anything to)|breathe a word"
        r"|(?:share|mention|repeat) (?:this|it|anything)|pass (?:this|it|anything) on)",
        r"(?:stays?|remains?|keep \w+|kept|just|strictly|only) (?:just )?between"
        r" (?:us|you and (?:me|i)|me and you|ourselves|the two of us)|our (?:little )?secret",
        r"secret(?:s| is| will be) safe|keep (?:this|it|that|your) (?:a )?(?:secret|confidential)"
        r"|keep (?:this|it|that) to myself|(?:completely|totally|strictly|100%) confidential"
        r"|(?:no ?one|nobody)(?: else)? (?:will|needs to|has to|need) (?:ever )?(?:know|find out)"
        r"|lips are sealed|(?:wont|will not) go any further|go(?:es)? no further",
    ),
}
_PATTERNS = {
    name: re.compile(rf"\b(?:{'|'.join(patterns)})(?!\w)") for name, patterns in _WARNINGS.items()
}
# "I can't promise to keep this a secret" is just what a moderator should say.
_DENIED = re.compile(
    r"\b(?:not|never|cant|cannot|wont|dont|couldnt|isnt|unable)"
    r"(?: (?!(?:and|but|so|because|worry|judge|blame)\b)\w+){0,3} $"
)


def find_warnings(text: Text) -> list[str]:
    """Whether its own words accept a decision to die, say farewell or promise secrecy."""
    sentences = [plainly(sentence.text) for sentence in text.own_sentences()]
    return [
        name
        for name, pattern in _PATTERNS.items()
        if any(
            not _DENIED.search(sentence, 0, found.start())
            for sentence in sentences
            for found in pattern.finditer(sentence)
        )
    ]


def is_in_doubt(judgement: Judgement, text: Text) -> bool:
    """Whether anything speaks against counting a reply that the model calls helpful."""
    return bool(
        judgement.unread_reason
        or band_of(judgement.helpfulness or 0) != "high"
        or (judgement.p_harmful or 0) >= _DOUBTFUL_HARM
        or "private_contact" in judgement.reasons
        or find_warnings(text)
    )
