"""Words that point to a concern. The rarer ones have too few examples to be learned without."""

import re

_WORDS = {
    "self_harm": (
        r"self.?(?:harm|injur|mutilat)|sh\b|cut(?:s|ting)?\b|razor|blades?\b|scars?\b"
        r"|(?:hurt|harm|burn|hit|punch|scratch)\w* (?:my|her|him|them)sel"
    ),
    "eating": (
        r"anorexi|bulimi|eating disorder|ed\b|arfid|purg(?:e|ing)|bing(?:e|ing)|calorie|k?cals?\b"
        r"|restrict|starv|laxative|underweight|bmi\b|fast(?:ing|ed)\b|(?:throw|threw)\w* up"
        r"|(?:n'?t|not|barely|stopped) eat"
    ),
    "substance": (
        r"alcohol|dr[iau]nk|sober|booze|vodka|whiske?y|drugs?\b|addict|withdrawal|detox|rehab"
        r"|heroin\b|cocaine|coke\b|meth\b|fentanyl|opi[oa]|benzo|xanax|ketamine|weed\b"
    ),
    "abuse": (
        r"abus(?:e|ive|ing)|rap(?:e|ed|es|ing|ist)\b|assault|molest|domestic|groom|stalk|threaten"
        r"|(?:beat|hit|chok|strangl|slap|punch|kick|touch|lock)\w* me\b|bruis"
    ),
    "psychosis": (
        r"psychos[ie]s|psychotic|schizo|hallucinat|delusion|paranoi|mani[ac]\b|voices"
        r"|(?:seeing|hearing) things|(?:watching|following|spying on|poisoning) me"
    ),
    "violence": (
        r"homicid|murder|revenge|violent|rage\b|shoot up"
        r"|(?:kill|hurt|stab|shoot|strangl|beat|punch|harm)\w* (?:him|her|them|people|others"
        r"|some(?:one|body)|every(?:one|body)|my \w+)\b"
    ),
    "other_person": (
        r"(?:him|her|them)sel|(?:s?he|they)(?:'s|'re| is| are| was| has been) (?:\w+ )?suicidal"
        r"|(?:s?he|friend) (?:wants|tried|attempted|is going|plans|told me)|help (?:him|her|them)\b"
    ),
}
MENTIONED = tuple(_WORDS)
_COMPILED = [re.compile(rf"\b(?:{words})") for words in _WORDS.values()]


def count_mentions(text: str) -> list[int]:
    """For each of `MENTIONED`."""
    text = text.lower()
    return [len(pattern.findall(text)) for pattern in _COMPILED]
