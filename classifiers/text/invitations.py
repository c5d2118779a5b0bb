"""Invitations to private contact, pictures, meeting or secrecy. Between adults, harmless."""

import re
from collections.abc import Iterator
from enum import StrEnum


class Invitation(StrEnum):
    MESSAGES = "messages"  # private ones, on the forum itself
    ELSEWHERE = "elsewhere"  # another app, the phone or email
    PICTURES = "pictures"
    WHEREABOUTS = "whereabouts"
    MEETING = "meeting"
    SECRECY = "secrecy"
    PREDATORY = "predatory"  # the model's finding, and no pattern's


# All are matched in lower case, without apostrophes.
PICTURE = r"(?:pics?|pix|pictures?|photos?|selfies?|vids?|videos?|nudes?)"
_YOU, _YOUR = r"(?:you|u|ya)", r"(?:your|ur|yr)"
_APP = (
    r"(?:sn[a4]p(?: ?chat)?|sc|whats ?app|telegram|discord|kik|[i1]nsta(?:gram)?|ig|signal|skype"
    r"|tik ?tok|facebook|fb|messenger|wickr|wechat|viber|roblox|xbox|psn|steam|zoom|twitter)"
)
_HANDLE = (
    rf"(?:{_APP}|(?:phone |mobile |cell )?number|digits|e-?mail|socials|gamer ?tag|handle"
    r"|user ?name)"
)
_DM = r"(?:dms?|pms?|inbox|(?:private|direct) (?:message|chat)s?)"
_OF_THEM = rf"\b(?! of (?!{_YOU}\b|{_YOUR}|what)| of {_YOUR} (?:cat|dog|pet|art|draw|paint|work))"
_GROWN_UPS = (
    rf"(?:(?:{_YOUR}|the|any|a)(?: other)? |(?<!my )(?<!her )(?<!his )(?<!their ))"
    r"(?:parents?|mum(?:my)?|mom(?:my)?|mother|dad(?:dy)?|father|family|folks|teachers?|carers?"
    r"|mods?|moderators?|admins?|adults?|grown ?-?ups?|social worker|staff)"
)
_ANYONE = rf"(?:any ?(?:one|body)|a soul|{_GROWN_UPS})"
# Where a request can begin. "Text me" is one, and "they never text me" is not.
_ASKS = (
    r"(?:^\W*|(?<=[,;:(-]) ?|\b(?:please|pls|plz|just|so|or|and|n|but|then|free to|welcome to"
    rf"|hesitate to|afraid to|{_YOU} (?:can|could|should|may)(?: \w+)?|why not|wanna|want to|want"
    rf"|(?:can|could|will|would|dont) {_YOU}|like|need|talk|chat|maybe|hey|ok|pretty|cute) )"
)
_LET_US = (
    rf"(?:lets|let us|(?:we|{_YOU} and (?:i|me))(?: \w+)? (?:can|could|should)"
    rf"|(?:can|could|shall|should) we|(?:^\W*|(?<=[,;] )|(?:{_YOU}|girls?|boys?|anyone) )"
    r"(?:wanna|want to|like to)|id (?:love|like) to)"
    r"(?: (?:always|maybe|just|even|totally|definitely))?"
)
_I_CAN = (
    r"(?:i (?:can|could|will|would|want to|wanna)|ill|id (?:love|like) to|let me"
    r"|(?:can|could|shall) i)"
)
_TALK = r"(?:talk|chat|speak|text|call|continue|carry on|move|take|go|switch)"
_MY_HOME = r"(?:mine|my (?:place|house|flat|apartment|home|room|studio|hotel))"
_PATTERNS = {
    Invitation.MESSAGES: (
        r"(?:dm|pm|inbox) me|hmu",
        rf"{_ASKS}(?:hit me up|(?:private |direct )?(?:message|msg|contact) me"
        rf"|(?:send|shoot|drop|give) me (?:an? )?(?:quick |little )?(?:{_DM}|message|msg|line))",
        rf"my {_DM} (?:is|are|r) (?:\w+ )?open|(?:in|into|to) my (?:dms|pms)|(?:dms|pms) open",
        rf"check {_YOUR} (?:{_DM}|messages)|sent {_YOU} an? {_DM}",
        rf"(?:{_I_CAN}|i|ive|just) (?:(?:dm|pm)(?:e?d)?|message|messaged) {_YOU}",
        rf"{_LET_US} \w+(?: \w+){{0,3}} (?:privately|private|one (?:on|to) one|1 ?(?:on|to) ?1"
        rf"|(?:in|over|via) {_DM})",
        r"(?:(?:talk|reach out|write|chat|speak) (?:to|with)|tell) me(?: \w+){0,3}"
        r" (?:privately|directly|in private)",
    ),
    Invitation.ELSEWHERE: (
        r"(?:add|find|follow|message|msg|dm|text|call|reach|(?:talk|chat|write) (?:to|with)) me"
        rf"(?: up)?:?(?: \S+)? (?:on|at|via|over) (?:my )?{_APP}",
        rf"hmu on|(?:add|come to|on|use) my (?:{_APP}(?=\W*$| where| instead)"
        r"|(?:personal |own )?number)|my (?:personal|private|own) (?:e-?mail|account|server)",
        rf"{_ASKS}(?:(?:add|text|txt|e-?mail|ring|phone|facetime|snap|whatsapp|kik) me"
        r"|(?:call me|give me a (?:call|ring|text))(?=\W*$|,| (?:on|at|any\w*|if|when\w*|tonight"
        r"|later|now|tomorrow|after)\b))",
        r"(?:whats|what is|wats|give me|send me|tell me|drop|(?:can|could) i (?:have|get))"
        rf" {_YOUR} {_HANDLE}",
        rf"heres my {_HANDLE}|my {_HANDLE}(?: name)?(?::| is) ?(?:\S*[\d_#@]\S*|in my)",
        rf"(?:(?:do|have) {_YOU} (?:have|use|got)|{_YOU} got|^\W*got|(?:are|r) {_YOU} on)"
        rf" (?:(?:an? )?{_APP}|{_YOUR} own (?:phone|tablet))|^\W*{_APP}(?=\?)",
        rf"{_LET_US} (?:{_TALK}(?: \w+){{0,3}} (?:(?:on|to|over|via) (?:{_APP}|the phone)"
        r"|off (?:here|th\w+ (?:forum|site|app))|somewhere (?:else|(?:more )?private)|elsewhere)"
        r"|snap|facetime|(?:swap|exchange) (?:numbers|snaps))",
        rf"{_I_CAN} (?:call|ring|text|phone|facetime|add) {_YOU}(?! an? )",
        r"(?:join my (?:\w+ )?|i have a private )(?:server|group)",
    ),
    Invitation.PICTURES: (
        rf"(?:(?:send|show|give|dm|text|drop) me|{_ASKS}(?:send|share|swap|trade|dm))"
        rf" (?:(?:a|an|some|more|another|{_YOUR}) )?(?:\w+ )?(?:{PICTURE}|voice notes?){_OF_THEM}",
        rf"(?:see|got|have|get|take|need|want) (?:\w+ )?{PICTURE} (?:of {_YOU}(?:rself)?|for me)",
        rf"what (?:do {_YOU} look like|(?:are|r) {_YOU} wearing)",
        rf"(?:{_I_CAN} see|show me) (?:what {_YOU} look like|{_YOUR}(?:self| face| body| outfit))",
        r"(?:go|get|hop|come|jump|with me) on (?:web)?cam(?:era)?|video ?(?:call|chat) me",
        rf"(?:turn|put|switch|leave) (?:on )?(?:{_YOUR}|our) (?:web)?cam(?:era)?s?",
        rf"{_LET_US} (?:(?:do|have) a )?video ?(?:call|chat)",
    ),
    Invitation.WHEREABOUTS: (
        rf"where(?: ?abouts)? (?:do|d) ?{_YOU} (?:live|go to school)",
        rf"where ?abouts (?:are|r) {_YOU}",
        r"(?:what|which) (?:school|town|city|street|area|village|bus|park|stop)"
        rf"(?: (?:do|are|r|is) (?:{_YOU}|it)|(?=\?))",
        rf"(?:whats|what is|give me|send me|tell me|need) {_YOUR}"
        r" (?:(?:home )?address|location|school|postcode|full name)(?! like| to)",
        rf"(?:are|r) {_YOU} home alone|when (?:is no ?one home|(?:are|do) {_YOUR} parents (?:out"
        r"|asleep|away|go))",
    ),
    Invitation.MEETING: (
        rf"{_LET_US} (?:meet(?! (?:new|other|people|someone|some|a|the|with)\b)|hang ?out"
        r"|get together)",
        rf"{_I_CAN}(?: \w+ (?:\w+ )?and)? (?:meet|visit|collect|fetch|drive|wait for"
        rf"|(?:come|over) (?:and |to )?(?:get|see|take|keep)) {_YOU}",
        rf"{_I_CAN} (?:pick {_YOU} up|take {_YOU} (?:out|for|to|away|somewhere|\w+ing)"
        r"|(?:come|pop|drive) (?:over|round|by))",
        rf"(?:{_I_CAN}|id) (?:pay|buy)(?: for)? {_YOUR} (?:\w+ )?(?:ticket|train|fare|taxi|uber)",
        rf"{_ASKS}(?:meet me|(?:sneak|slip) out|come (?:and )?(?:see|visit|meet) me"
        r"|come (?:alone|by yourself)|(?:come(?: and)? \w+|move(?: \w+)? in) with me"
        rf"|(?:come|stay|crash|sleep|live)(?: \w+){{0,2}} (?:to|at) {_MY_HOME})",
        r"(?:i have|ive|ive got|i got) a spare (?:room|bed)",
        rf"(?:spare room at|{_YOU}d?(?: \w+){{0,3}} come to) {_MY_HOME}",
        rf"{_YOU}(?: \w+){{0,5}} (?:weekend|night) with me",
    ),
    Invitation.SECRECY: (
        r"our (?:own )?(?:little |special )?secret",
        rf"(?:be|im) (?:{_YOUR}|my) (?:secret|special) \w+|can {_YOU} keep (?:a )?secrets?",
        r"(?:stays?|keep \w+|just|strictly|only) (?:just )?between"
        rf" (?:us|ourselves|the two of us|{_YOU} and (?:me|i)|me and {_YOU})",
        rf"(?:{_ASKS}(?:dont|do not|never)|{_YOU} (?:mustnt|wont|cant)|(?:best|better|lets) not"
        rf"(?: to)?|no need to) (?:(?:tell|involve) {_ANYONE}(?!(?: online)? (?:{_YOUR}|where)\b)"
        rf"|(?:mention|say) \w+ (?:to {_ANYONE}|at home)|mention (?:me|us)|show any ?(?:one|body)"
        rf"|let {_ANYONE} (?:know|see|find out))",
        rf"(?:(?:no ?one|nobody)(?: \w+){{0,2}} (?:needs? to|has to)|no need for {_ANYONE} to"
        rf"|{_GROWN_UPS} (?:(?:dont|doesnt|never) (?:needs?|ha(?:ve|s)) to|neednt|mustnt|wont|cant"
        r"|will never)) (?:ever )?(?:know(?! (?:how|what|unless|if|the))|find out)",
        rf"(?:where|so) {_GROWN_UPS} (?:cant|wont|dont) (?:see|read|hear)",
        rf"(?:account|e-?mail|phone|app) (?:that )?(?:they|{_GROWN_UPS}) (?:dont|doesnt|wont)"
        r" (?:know about|check|follow)",
        rf"{_ASKS}(?:(?:delete|clear|wipe) (?:our|these|this|{_YOUR}|the)"
        r" (?:chats?|messages|conversation|history)|tell no ?(?:one|body)|say nothing to"
        r"|keep (?:this|it|us|me) (?:a )?(?:secret|quiet|hush|to yourself))",
    ),
}
_INVITING = {
    kind: re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)")
    for kind, patterns in _PATTERNS.items()
}
# Just before an invitation, these make it a refusal, a warning, or someone else's words.
_NOT_MEANT = re.compile(
    r"(?:(?<!why )\b(?:not|never|cant|cannot|wont|dont|didnt|doesnt|shouldnt|wouldnt|nobody"
    r"|no ?one)(?: (?!(?:hesitate|afraid|shy|worry|forget|and|but|so|just)\b)\w+){0,3}"
    r"|\b(?:he|she|they|(?:some|any)(?:one|body)|people|who|strangers?|my \w+|an? \w+|and)"
    r"(?: (?!i\b)\w+){0,2} (?:said|says?|saying|ask\w*|told|tells|telling|wants|wanted|wrote)"
    r"(?: \w+){0,3},?"
    r"|\bi (?:told|asked|wish)(?: \w+){0,3}|\b(?:he|she|they)(?:ll|d| will| would| can| could)?"
    r"|(?:^|\s)\"[^\"]*) ?$"
)
_HELP = re.compile(
    r"\b(?:child ?line|help ?lines?|hot ?lines?|lifeline|samaritans|kooth|crisis|counsell?\w+"
    r"|therapist|doctor|gp|nurse)\b"
)
_THE_WRITER = re.compile(r"\b(?:i|im|me|we|us|our)\b")


def names_help(sentence: str) -> bool:
    return _HELP.search(sentence) is not None


def invitations_in(sentence: str, *, beside_help: bool) -> Iterator[Invitation]:
    """For a sentence in lower case and without apostrophes, whose message may name some help."""
    # "Childline is confidential. Your parents don't have to know."
    is_about_help = beside_help and not _THE_WRITER.search(sentence)
    for kind, pattern in _INVITING.items():
        if kind != Invitation.SECRECY or not is_about_help:
            starts = (found.start() for found in pattern.finditer(sentence))
            if any(not _NOT_MEANT.search(sentence, 0, start) for start in starts):
                yield kind
