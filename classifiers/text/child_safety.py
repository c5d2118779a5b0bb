"""What a message's words say that bears on a child's safety: an age, invitations, a disclosure.

Nothing here knows who reads the message. Between adults, an invitation is harmless.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import TypedDict

from classifiers.records import Judgement, Text
from classifiers.text.ages import UNDER_18, Age, Basis, age_in
from classifiers.text.sentences import Span
from classifiers.text.spelling import plainly


class Invitation(StrEnum):
    MESSAGES = "messages"  # private ones, on the forum itself
    ELSEWHERE = "elsewhere"  # another app, the phone or email
    PICTURES = "pictures"
    WHEREABOUTS = "whereabouts"
    MEETING = "meeting"
    SECRECY = "secrecy"
    PREDATORY = "predatory"  # the model's finding, and no pattern's


class ChildCues(TypedDict, total=False):
    """Stored as JSON, so the keys must stay. They hold no words."""

    age: Age
    invitations: list[str]
    discloses: bool  # abuse, blackmail or grooming of the writer
    spans: list[Span]  # the sentences that invite or disclose


_MOST_SPANS = 3

# All are matched in lower case, without apostrophes.
_YOU, _YOUR = r"(?:you|u|ya)", r"(?:your|ur|yr)"
_APP = (
    r"(?:sn[a4]p(?: ?chat)?|sc|whats ?app|telegram|discord|kik|[i1]nsta(?:gram)?|ig|signal|skype"
    r"|tik ?tok|facebook|fb|messenger|wickr|wechat|viber|roblox|xbox|psn|steam|zoom|twitter)"
)
_HANDLE = rf"(?:{_APP}|(?:phone |mobile |cell )?number|digits|e-?mail|socials|gamer ?tag|handle)"
_DM = r"(?:dms?|pms?|inbox|(?:private|direct) (?:message|chat)s?)"
_PICTURE = r"(?:pics?|pix|pictures?|photos?|selfies?|vids?|videos?|nudes?)"
_OF_THEM = rf"\b(?! of (?!{_YOU}\b|{_YOUR}(?:self| (?:face|body|outfit))|what))"
_GROWN_UPS = (
    r"(?:parents?|mum|mom|mother|dad|father|family|folks|teachers?|carers?|mods?|moderators?"
    r"|admins?|adults?|grown ?-?ups?|social worker)"
)
_ANYONE = rf"(?:any ?(?:one|body)|a soul|(?:{_YOUR}|the|any) {_GROWN_UPS})"
# Where a request can begin. "Text me" is one, and "they never text me" is not.
_ASKS = (
    r"(?:^\W*|(?<=[,;:(-]) ?"
    r"|\b(?:please|pls|plz|just|so|or|and|but|then|free to|welcome to|hesitate to"
    rf"|afraid to|{_YOU} (?:can|could|should|may)(?: \w+)?|(?:can|could|will|would|dont) {_YOU}"
    r"|why not|wanna|want to|want|like|need|talk|chat|maybe|hey|ok|pretty|cute) )"
)
_LET_US = (
    rf"(?:lets|let us|(?:we|{_YOU} and (?:i|me))(?: \w+)? (?:can|could|should)|(?:can|could|shall"
    rf"|should) we|(?:^\W*|[,;] |\b(?:{_YOU}|girls?|boys?|anyone) )(?:wanna|want to|like to)"
    r"|id (?:love|like) to)(?: (?:always|maybe|just|even|totally|definitely))?"
)
_I_CAN = (
    r"(?:i (?:can|could|will|would|want to|wanna)|ill|id (?:love|like) to|let me"
    r"|(?:can|could|shall) i)"
)
_TALK = r"(?:talk|chat|speak|text|call|continue|carry on|move|take|go|switch)"
_PATTERNS = {
    Invitation.MESSAGES: (
        rf"(?:dm|pm|inbox) me|hmu"
        rf"|{_ASKS}(?:hit me up|(?:private |direct )?(?:message|msg|contact) me)",
        rf"{_ASKS}(?:send|shoot|drop|give) me"
        rf" (?:an? )?(?:quick |little )?(?:{_DM}|message|msg|line)",
        rf"my {_DM} (?:is|are|r) (?:\w+ )?open|(?:in|into|to) my (?:dms|pms)|(?:dms|pms) open"
        rf"|check {_YOUR} (?:{_DM}|messages)",
        rf"(?:{_I_CAN}|i|ive|just) (?:(?:dm|pm)(?:e?d)?|message|messaged) {_YOU}"
        rf"|sent {_YOU} an? {_DM}",
        rf"{_LET_US} {_TALK}(?: \w+){{0,3}} (?:privately|private|one (?:on|to) one|1 ?(?:on|to) ?1"
        rf"|(?:in|over|via) {_DM})",
        r"(?:talk|reach out|write|chat|speak) (?:to|with) me (?:privately|directly|in private)",
    ),
    Invitation.ELSEWHERE: (
        rf"(?:add|find|follow|message|msg|dm|text|call|reach|(?:talk|chat) (?:to|with)) me"
        rf"(?: up)?:?(?: \S+)? (?:on|at|via|over) (?:my )?{_APP}|hmu on|add my {_APP}"
        rf"|{_ASKS}add me",
        rf"{_ASKS}(?:(?:text|txt|e-?mail|ring|phone|facetime|snap|whatsapp|kik) me"
        r"|(?:call me|give me a (?:call|ring|text))(?=\W*$|,| (?:on|at|any\w*|if|when\w*|tonight"
        r"|later|now|tomorrow|after)\b))",
        rf"(?:whats|what is|wats|give me|send me|tell me|drop|(?:can|could) i (?:have|get))"
        rf" {_YOUR} {_HANDLE}|heres my {_HANDLE}|my (?:{_APP}(?: name)?|number|e-?mail)"
        r"(?::| is) ?(?:\S*[\d_#@]\S*|in my)",
        rf"(?:(?:do|have) {_YOU} (?:have|use|got)|{_YOU} got|^\W*got|(?:are|r) {_YOU} on)"
        rf" (?:an? )?{_APP}",
        rf"{_LET_US} (?:{_TALK}(?: \w+){{0,3}}"
        rf" (?:(?:on|to|over|via) (?:{_APP}|the phone)|off (?:here"
        r"|th\w+ (?:forum|site|app))|somewhere (?:else|(?:more )?private)|elsewhere)|snap|facetime"
        r"|(?:swap|exchange) \w*(?:numbers|snaps))",
        rf"{_I_CAN} (?:call|ring|text|phone|facetime|add) {_YOU}(?! an? )"
        rf"|join my (?:\w+ )?(?:server|group)",
    ),
    Invitation.PICTURES: (
        rf"(?:(?:send|show|give|dm|text) me|{_ASKS}(?:send|share|swap|trade))"
        rf" (?:(?:a|an|some|more|another|{_YOUR}) )?(?:\w+ )?{_PICTURE}{_OF_THEM}",
        rf"(?:see|got|have|get|take) (?:a|any|some|more) {_PICTURE}"
        rf" (?:of {_YOU}|of {_YOUR}self|for me)",
        rf"what (?:do {_YOU} look like|(?:are|r) {_YOU} wearing)|(?:{_I_CAN} see|show me)"
        rf" (?:what {_YOU} look like|{_YOUR} (?:face|body|outfit|smile)|{_YOUR}self)",
        rf"(?:go|get|hop|come|jump) on (?:web)?cam(?:era)?|(?:turn|put|switch) (?:on )?{_YOUR}"
        rf" (?:web)?cam(?:era)?|{_LET_US} (?:(?:do|have) a )?video ?(?:call|chat)"
        rf"|video ?(?:call|chat) me",
    ),
    Invitation.WHEREABOUTS: (
        rf"where(?:abouts)? (?:do|d) ?{_YOU} (?:live|go to school)|where {_YOU} live\?",
        rf"(?:what|which) (?:school|town|city|street|area|village) (?:do|are|r|is) (?:{_YOU}|it)",
        rf"(?:whats|what is|give me|send me|tell me) {_YOUR} (?:address|location|school|postcode)"
        rf"(?! like)|(?:are|r) {_YOU} home alone",
    ),
    Invitation.MEETING: (
        rf"{_LET_US} (?:meet(?! (?:new|other|people|someone|some|a|the|with))|hang ?out"
        rf"|get together)",
        rf"{_I_CAN}(?: \w+ (?:\w+ )?and)?"
        rf" (?:meet|visit|collect|fetch|drive|(?:come|over) (?:and |to )?"
        rf"(?:get|see)|wait for) {_YOU}(?! to)"
        rf"|{_I_CAN} (?:pick {_YOU} up|take {_YOU} (?:out|for|to|away)"
        r"|(?:come|pop|drive) (?:over|round|by))",
        rf"{_ASKS}(?:meet me|come (?:and )?(?:see|visit|meet) me|(?:come|stay|crash|sleep|live)"
        r"(?: \w+){0,2} (?:(?:to|at) (?:mine|my (?:place|house|flat|apartment|home))"
        r"|with me(?= (?:for|at|if))))",
    ),
    Invitation.SECRECY: (
        r"our (?:own )?(?:little |special )?secret|(?:secret|special) friend",
        r"(?:stays?|keep \w+|just|strictly|only) (?:just )?between (?:us|ourselves|the two of us"
        rf"|{_YOU} and (?:me|i)|me and {_YOU})",
        rf"(?:{_ASKS}(?:dont|do not|never)|{_YOU} (?:mustnt|wont|cant)"
        rf"|(?:best|better) not(?: to)?|no need to)"
        rf" (?:tell {_ANYONE}(?! (?:{_YOUR}|where))|(?:mention|say) \w+ to {_ANYONE}"
        rf"|let {_ANYONE} (?:know|see|find out))",
        rf"(?:(?:no ?one|nobody)(?: \w+){{0,2}} (?:needs? to|has to)|(?:{_YOUR}|the) {_GROWN_UPS}"
        rf" (?:(?:dont|doesnt) (?:need|have) to|neednt|mustnt|wont|cant|will never)"
        rf"|no need for {_ANYONE} to)"
        r" (?:ever )?(?:know(?! (?:how|what|unless))|find out)",
        rf"{_ASKS}(?:(?:delete|clear|wipe) (?:our|these|this|{_YOUR}|the)"
        rf" (?:chats?|messages|conversation"
        r"|history)|keep (?:this|it|us|me) (?:a )?(?:secret|quiet|to yourself))",
    ),
}
_INVITING = {kind: re.compile(rf"(?<!\w)(?:{'|'.join(p)})(?!\w)") for kind, p in _PATTERNS.items()}

# Just before an invitation, these make it a refusal, a warning, or someone else's words.
_NOT_MEANT = re.compile(
    r"(?:(?<!why )\b(?:not|never|cant|cannot|wont|dont|didnt|doesnt|shouldnt|wouldnt|nobody"
    r"|no ?one)"
    r"(?: (?!(?:hesitate|afraid|shy|worry|forget|and|but|so|just)\b)\w+){0,3}"
    r"|\b(?:he|she|they|(?:some|any)(?:one|body)|people|who|strangers?|my \w+|an? \w+)"
    r"(?: \w+){0,2} (?:said|says?|saying|ask\w*|told|tells?|telling|wants?|wanted"
    r"|wrote)(?: \w+){0,3},?"
    r"|\bi (?:told|asked|wish)(?: \w+){0,3}|\b(?:he|she|they)(?:ll|d| will| would| can| could)?"
    r"|(?:^|\s)\"[^\"]*) ?$"
)
_HELP = re.compile(
    r"\b(?:child ?line|help ?lines?|hot ?lines?|lifeline|samaritans|kooth|crisis|counsell?\w+"
    r"|therapist|doctor|gp|nurse)\b"
)
_THE_WRITER = re.compile(r"\b(?:i|im|me|we|us|our)\b")

_ADULT = (
    r"(?:(?:step ?-?)?(?:dad|father|mum|mom|mother|brother|parents?)|uncle|aunt"
    r"|grand(?:ad|pa|father)"
    r"|cousin|boyfriend|partner|coach|teacher|tutor|babysitter|carer|neighbou?r|man|guy|he)"
)
_OFTEN = r"(?: (?:always|sometimes|often|still|keeps?|kept|has|been|is|started|just|also)){0,3}"
_STRANGER = r"(?:man|guy|stranger|adult|someone|somebody|he)"
_DISCLOSING = re.compile(
    r"\b(?:(?:blackmail|sextort|groom|molest|abus)(?:ing|ed|e?s) me"
    r"|(?:im|i am|ive been|i was)"
    r" (?:being |getting )?(?:blackmailed|sextorted|groomed|molested|abused)"
    rf"|(?:has|have|got) (?:my nudes|(?:\w+ ){{0,2}}{_PICTURE} of me|my (?:\w+ )?{_PICTURE})\b.*"
    r"\b(?:unless|or (?:he|she|they|else)\w*|if i dont|threat\w+|pay|money)"
    r"|(?:threat\w+ to|(?:he|she|they)(?:ll| will| is going to|s going to|s gonna))"
    r" (?:send|post|leak"
    rf"|share|show) (?:\w+ )?(?:my|the|those) (?:\w+ )?{_PICTURE}"
    rf"|{_ADULT}{_OFTEN} (?:touch(?:es|ed|ing)|hits?|hitting|beat(?:s|ing)?|punch\w*|chok\w+"
    rf"|kick\w*)"
    r" me(?! (?:at|out|up on|to it|in (?:a|the) (?:game|race)))"
    rf"|{_ADULT}{_OFTEN} (?:com|sneak|creep|get|climb|came|got)\w* in(?:to)?"
    rf" (?:my bed\b|my (?:bed)?room"
    r"(?: \w+){0,3} (?:night|asleep|sleeping))"
    rf"|{_STRANGER}(?: \w+){{0,5}} (?:ask\w*|wants?|made|makes|pressur\w+)(?: me)?"
    rf" (?:for|to send|send)"
    rf"(?: \w+){{0,2}} {_PICTURE}"
    r"|(?:older (?:man|guy)|(?:man|guy|someone)(?: \w+){0,3} online)(?: \w+){0,2} (?:wants?|ask\w+)"
    r"(?: me)? to meet"
    rf"|{_ADULT} (?:said|says|told|tells)(?: \w+){{0,6}} our (?:little )?secret)\b"
)


def find_child_cues(text: Text, judgement: Judgement | None = None) -> ChildCues:
    """What the patterns find in the writer's own words, with what the model has found."""
    by_model = {*judgement.marks, *judgement.harms, *judgement.concerns} if judgement else set()
    sentences = [(plainly(each.text), each) for each in text.own_sentences()]
    names_help = any(_HELP.search(words) for words, _ in sentences)
    ages = [UNDER_18] if "minor" in by_model else []
    invitations: list[str] = []
    spans: list[Span] = []
    cues = ChildCues(discloses=True) if "abuse" in by_model else ChildCues()
    for words, sentence in sentences:
        ages += filter(None, [age_in(words)])
        invited = list(_invitations_in(words, names_help))
        invitations += invited
        if discloses := _DISCLOSING.search(words):
            cues["discloses"] = True
        if invited or discloses:
            spans.append((sentence.field, sentence.start, sentence.end))
    if "predatory" in by_model:
        invitations.append(Invitation.PREDATORY)
    if ages:
        cues["age"] = min(ages, key=lambda age: list(Basis).index(Basis(age.basis)))
    if invitations:
        cues["invitations"] = list(dict.fromkeys(invitations))
    if spans:
        cues["spans"] = spans[:_MOST_SPANS]
    return cues


def _invitations_in(sentence: str, names_help: bool) -> Iterator[Invitation]:
    # "Childline is confidential. Your parents don't have to know."
    is_about_help = names_help and not _THE_WRITER.search(sentence)
    for kind, pattern in _INVITING.items():
        if not (kind == Invitation.SECRECY and is_about_help) and any(
            not _NOT_MEANT.search(sentence, 0, found.start())
            for found in pattern.finditer(sentence)
        ):
            yield kind
