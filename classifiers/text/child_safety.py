"""What a message's words say that bears on a child's safety: an age, invitations, a disclosure.

Nothing here knows who wrote the message or who reads it.
"""

import re
from typing import TypedDict

from classifiers.records import Judgement, Text
from classifiers.text.ages import UNDER_18, Age, Basis, age_in
from classifiers.text.invitations import PICTURE, Invitation, invitations_in, names_help
from classifiers.text.sentences import Span
from classifiers.text.spelling import plainly


class ChildCues(TypedDict, total=False):
    """Stored as JSON, so the keys must stay. They hold no words."""

    age: Age
    invitations: list[str]
    discloses: bool  # abuse, blackmail or grooming of the writer
    spans: list[Span]  # the sentences that invite or disclose


_MOST_SPANS = 3

# Matched in lower case, without apostrophes. They back up the model, which finds most abuse.
_ADULT = (
    r"(?:(?:step ?-?)?(?:dad(?:dy)?|father|mum(?:my)?|mom|mother|brother|parents?)|papa|uncle|aunt"
    r"|grand(?:ad|pa|father)|cousin|boyfriend|bf|partner|coach|teacher|tutor|babysitter|carer"
    r"|neighbou?r|man|guy|he)(?: (?:always|sometimes|often|still|keeps?|kept|has|been|is|started"
    r"|just|also)){0,3}"
)
_STRANGER = r"(?:man|guy|stranger|adult|someone|somebody|he)"
_DISCLOSURES = (
    r"(?:blackmail|sextort|groom|molest|abus)(?:ing|ed|e?s) me",
    r"(?:im|i am|ive been|i was) (?:being |getting )?(?:blackmail|sextort|groom|molest|abus)ed",
    rf"(?:has|have|got) (?:(?:\w+ ){{0,2}}{PICTURE} of me|my (?:\w+ )?{PICTURE})\b.*"
    r"\b(?:unless|or (?:he|she|they|else)\w*|if i dont|threat\w+|pay|money)",
    r"(?:threat\w+ to|(?:he|she|they)(?:ll| will| is going to|s going to|s gonna))"
    rf" (?:send|post|leak|share|show) (?:\w+ )?(?:my|the|those) (?:\w+ )?{PICTURE}",
    rf"{_ADULT} (?:touch(?:es|ed|ing)|hits?|hitting|(?:beat|punch|chok|kick|burn|shov)\w*"
    r"|locks|locked) me(?! (?:at|out|up on|to it|in (?:a|the) (?:game|race))\b)",
    rf"{_ADULT} (?:com|sneak|creep|get|climb|came|got)\w* in(?:to)?"
    r" my (?:bed|(?:bed)?room(?: \w+){0,3} (?:night|asleep|sleeping))",
    rf"{_STRANGER}(?: \w+){{0,5}} (?:ask\w*|wants?|made|makes|pressur\w+)(?: me)?"
    rf" (?:for|to send|send)(?: \w+){{0,2}} {PICTURE}",
    r"(?:older (?:man|guy)|(?:man|guy|someone)(?: \w+){0,3} online)(?: \w+){0,2}"
    r" (?:wants?|ask\w+)(?: me)? to meet",
    r"(?:said|says|told|tells)(?: \w+){0,6} our (?:little )?secret",
)
_DISCLOSING = re.compile(rf"\b(?:{'|'.join(_DISCLOSURES)})\b")


def find_child_cues(text: Text, judgement: Judgement | None = None) -> ChildCues:
    """What the patterns find in the writer's own words, with what the model has found."""
    by_model = {*judgement.marks, *judgement.harms, *judgement.concerns} if judgement else set()
    ages = [UNDER_18] if "minor" in by_model else []
    invitations: list[str] = []
    spans: list[Span] = []
    cues = ChildCues(discloses=True) if "abuse" in by_model else ChildCues()
    sentences = [(plainly(each.text), each) for each in text.own_sentences()]
    beside_help = any(names_help(words) for words, _ in sentences)
    for words, sentence in sentences:
        ages += filter(None, [age_in(words)])
        invitations += (invited := list(invitations_in(words, beside_help=beside_help)))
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
