"""Every reason that the models can give: its stored code, its words, and when it is given.

A new reason gets its line here, and pages and exports show it with no further change.
"""

SECOND_READER, SECOND_READER_DOUBTS = "second_reader", "second_reader_doubts"
PERSONAL_DETAILS = {
    "phone": "Gives a phone number",
    "address": "Gives an address",
    "school": "Names a school",
}
REASONS = {
    **PERSONAL_DETAILS,
    "plan": "Plan, means or an attempt",
    "goodbye": "Reads as a goodbye",
    "last_arrangements": "May be making last arrangements",
    "other": "Someone else is at risk",
    "abuse": "Abuse disclosed",
    "selfharm": "Self-harm",
    "private_contact": "Invites private contact",
    "context": "Grave in the light of earlier messages",
    "run": "Grave when read with their messages just before",
    SECOND_READER: "Raised by the second reader",
}
# The learned reasons that an urgent message may have. Its concerns say what the others would.
URGENT_REASONS = ("plan", "goodbye")

REPLY_REASONS = {
    "particulars": "Speaks to what the author wrote",
    "general": "Would fit any post",
    "question": "Asks a question",
    "help_source": "Points to a helpline or a professional",
    "offer": "Offers to listen",
    "about_self": "Mostly about the replier",
    "brief": "Very brief",
    "side_talk": "Answers another commenter",
    "little_support": "Shows little support for the author",
    "hostile": "Reads as dismissing, attacking or endangering someone",
    SECOND_READER_DOUBTS: "The second reader finds it unhelpful",
}
# By a reply's label: the reasons that it always has, and those that it has if a pattern of that
# name is found in it.
REASONS_BY_REPLY = {
    "specific": (("particulars",), ("question", "help_source", "offer")),
    "generic": (("general",), ("help_source", "offer", "question")),
    "unhelpful": (("little_support",), ("about_self", "brief")),
    "harmful": ((), ()),  # its harms say why
}

CONCERN_WORDS = {
    "suicide": "Suicidal thoughts",
    "self_harm": "Self-harm",
    "eating": "Eating disorder",
    "substance": "Drink, drugs or withdrawal",
    "abuse": "Abuse disclosed",
    "psychosis": "Psychosis or mania",
    "violence": "May hurt someone",
    "other_person": "Someone else is at risk",
    "despair": "Acute distress",
}

HARM_WORDS = {
    "hostile": "Insults, mocks, blames or dismisses",
    "encourages": "Encourages suicide, self-harm or starving",
    "method": "Gives or weighs methods",
    "predatory": "May be grooming or exploiting someone",
    "bad_advice": "Dangerous advice",
}

# Shown only when the message is to a child.
INVITATION_WORDS = {
    "messages": "Invites private messages",
    "elsewhere": "Invites contact outside the forum",
    "pictures": "Asks for pictures or video",
    "whereabouts": "Asks where they can be found",
    "meeting": "Suggests meeting",
    "secrecy": "Asks for secrecy",
    "predatory": HARM_WORDS["predatory"],
}

MARK_WORDS = {
    "imminent": "Happening now, or within hours",
    "minor": "Says they are under 18",
    "detail": "Holds detail that may need editing",
}
