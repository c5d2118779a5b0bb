"""The age that a writer gives as their own, now: in years, or by their place at school."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple


class Basis(StrEnum):
    """What an age rests on, the firmest first."""

    YEARS = "years"
    SCHOOL = "school"
    MINOR = "minor"  # only that they are under 18, in their words or by the model's mark


class Age(NamedTuple):
    youngest: int
    oldest: int
    basis: str  # one of `Basis`


UNDER_18 = Age(17, 17, Basis.MINOR)

_UNITS = "one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy".split()  # noqa: SIM905
_ORDINALS = "fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMBERS = (
    {word: n for n, word in enumerate([*_UNITS, *_TEENS.split()], 1)}
    | {word: 10 * n for n, word in enumerate(_TENS, 2)}
    | {word: n for n, word in enumerate(_ORDINALS.split(), 5)}
)
_PLAUSIBLE = range(8, 90)

# All are matched in lower case, without apostrophes.
_N = (
    rf"(?P<n>\d\d?(?![\d%/:+']|[.,-]\d)|(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_UNITS)}))?\b"
    rf"|(?:{_TEENS.replace(' ', '|')}|eight|nine)\b)"
)
_I_AM = (
    r"\b(?:im|i ?am|i m)(?: (?:only|just|still|now|currently|literally|like|barely|already|also"
    r"|actually|fucking|not even)){0,2}"
)
_YEARS_OLD = r"[ -]?(?:(?:years?|yrs?|y)[ -]?old|y[/.]?o|years of age)\b"
_GENDER = r"(?:[fm]|nb|ftm|mtf|female|male|girl|boy|guy|woman|man)(?![a-z])"
# "I'm 14 days clean" counts something, and most things that are counted end in s.
_PLURAL = (
    r"(?!(?:is|as|was|its|this|thats|has|guys|plus|pls|always|sometimes|anyways|cos|feels|seems"
    r"|parents|thanks|unless|ffs)\b)\w+s"
)
_MEASURE = (
    r"day|week|month|year|yr|hour|hr|min|sec|stone|st|kg|lb|pound|kilo|foot|feet|ft|cm|inch|mile|km"
    r"|percent|per|out of|of|for \d+|k|grand|hundred|thousand|million|more|over|under|away|behind"
    r"|ahead|short|down|deep|later|ago|late|early|step|people|at heart|inside|again|all over"
)
_COUNTS_NOTHING = (
    rf"(?![a-z]| ?[%$£\"]|-\w| (?:and a half|or|to|-) (?:\d|{_PLURAL}\b)"
    rf"| (?:{_PLURAL}|{_MEASURE})\b)"
)
_AGE_ENDS = rf"(?:{_YEARS_OLD}| ?{_GENDER}| (?:years|yrs)(?=$|[.,]| and)|{_COUNTS_NOTHING})"
_OPENS = (
    r"(?:^\W*(?:(?:hi|hey|hello|so|context|for context)\W+)?"
    r"|\b(?:i|me|im|i am|myself)\b,? ?[(\[\"]?)"
)
_TAG_ENDS = r"(?!\w| ?\d| (?:later|ago|away|outside|is|was|has|wants|said|of)\b)"
_UNLESS_PAST = "(?P<maybe_past>)"  # marks words that are as often said of long ago
_IN_YEARS = (
    rf"{_I_AM} ?(?:aged? )?{_N}{_AGE_ENDS}",
    rf"{_I_AM} an? (?:\w+ )?{_N}(?:{_YEARS_OLD}| ?{_GENDER})",
    rf"{_I_AM} (?:an? (?:\w+ )?)?{_GENDER},? (?:aged? )?{_N}{_AGE_ENDS}",
    rf"(?:\b(?:were|we are) (?:both|all)|\((?:both|were)|\bmy age \()"
    rf" ?{_N}{_AGE_ENDS}{_UNLESS_PAST}",
    rf"{_OPENS}{_N}[ /,]{{0,2}}{_GENDER}(?:{_TAG_ENDS}| \d')",
    rf"{_OPENS}{_GENDER}[ /,]{{0,2}}{_N}{_TAG_ENDS}",
    rf"{_OPENS}(?P<n>\d\d)(?:/[fm]\b|[)\]](?<=\(\d\d\)))",
    rf"(?:^\W*(?:as an? )?|\b(?:i|me) \(){_N}{_YEARS_OLD}(?: {_GENDER})?"
    rf"(?= ?(?:$|[^\w\s])| (?:here|and|i|im)\b){_UNLESS_PAST}",
    rf"^(?P<n>1[1-9]|[2-6]\d|\w+teen)(?:,| and) (?=[a-z])(?!.*\d){_UNLESS_PAST}",
    rf"(?:\bmy age is|^\W*age ?[:=-]?) ?{_N}{_AGE_ENDS}",
    rf"(?:\b(?:i|ive|i have) |^)(?:only )?(?:just |recently )?turned"
    rf" {_N}{_AGE_ENDS}{_UNLESS_PAST}",
    r"\b(?:its|it is|today is|todays|tomorrow is) my (?P<n>\d\d)(?:th|st|nd|rd) (?:birthday|bday)",
)
_NEXT_BIRTHDAY = (
    rf"^\W*turning {_N} (?:next|this|in|on|soon|tomorrow)",
    rf"{_I_AM} (?:almost|nearly|(?:close to )?turning|about to (?:turn|be))"
    rf" {_N}(?:{_AGE_ENDS}| (?:next|soon|on))",
    rf"\b(?:i turn|ill (?:be|turn)|i will (?:be|turn)) {_N} (?:soon|tomorrow|next|this"
    r"|(?:in|on) (?!(?:\w+ ){1,2}years|\d{4}|the|my))",
)
_AT = r"(?:in|at|going into|starting|doing|a|an)"
_I_AM_IN = rf"(?:{_I_AM} {_AT}|\bi (?:just )?start(?:ed)?{_UNLESS_PAST}|\bi go to)(?: the)?"
_NOT_A_PUPIL = (
    r"\b(?! (?:of|teach\w*|tutor|coach|mode|again|counsel\w*|drop ?out|grad\w*|librarian|nurse"
    r"|parent|mum|mom|dad|cancer|piano)\b)"
)
_STANDS_ALONE = rf"(?=$|[.!]| (?:and|here|rn)\b|, (?:and|my|im)\b){_UNLESS_PAST}"
_GRADE = rf"(?P<n>\d\d?|{_ORDINALS.replace(' ', '|')})(?:th)?"
# Each with the age at which its year 0 would begin, and the years that are surely at school.
_SCHOOL_YEARS = (
    (rf"{_I_AM_IN} (?:year|yr|y) ?{_N}{_NOT_A_PUPIL}", 4, range(6, 14)),
    (rf"^\W*(?:year|yr) ?{_N} (?:student|pupil|{_GENDER})", 4, range(6, 14)),
    (rf"{_I_AM_IN} {_GRADE} grader?{_NOT_A_PUPIL}", 5, range(4, 13)),
    (rf"{_I_AM_IN} grade {_N}{_NOT_A_PUPIL}", 5, range(4, 13)),
    (rf"^\W*{_GRADE} grade(?:r| student) here", 5, range(4, 13)),
    (rf"^\W*grade {_N} student", 5, range(4, 13)),
    (rf"{_I_AM} (?:year|yr|y) ?{_N}{_NOT_A_PUPIL}", 4, range(7, 14)),
    (rf"^\W*(?:in )?(?:year|yr|y) ?{_N}{_STANDS_ALONE}", 4, range(6, 14)),
    (rf"\bmy (?:year|yr|y) ?{_N} (?:mocks?|exams?|options){_UNLESS_PAST}", 4, range(7, 14)),
    (rf"^\W*(?:in )?{_GRADE} grade{_STANDS_ALONE}", 5, range(4, 13)),
    (rf"^\W*(?:in )?grade {_N}{_STANDS_ALONE}", 5, range(4, 13)),
    (rf"{_I_AM} in class {_N}{_NOT_A_PUPIL}", 5, range(5, 13)),  # India
    (rf"{_I_AM} in (?:primary |p)(?P<n>\d)\b", 4, range(4, 8)),  # Scotland, as is the next
    (rf"{_I_AM} in s(?P<n>\d)\b(?! of)", 10, range(1, 7)),
)
_HIGH_SCHOOL = r"(?:high ?school|hs)"
_EXAMS = r"(?:(?:im|i am) (?:\w+ing|about to \w+)|\bi (?:have|sit|take)|revising)(?: for)? my"
_SCHOOL_STAGES = (
    *(
        (
            rf"(?:{_I_AM} (?:an?|(?:in|going into) my) |^)"
            rf"(?:{name}(?: year)? (?:in|at|of) {_HIGH_SCHOOL}"
            rf"|{_HIGH_SCHOOL} {name})\b",
            age,
            age + 1,
        )
        for age, name in enumerate(("freshman", "sophomore", "junior", "senior"), 14)
    ),
    (rf"{_I_AM} (?:(?:in|at) {_HIGH_SCHOOL}{_NOT_A_PUPIL}|a high ?school(?:er| student))", 14, 18),
    (rf"{_I_AM} (?:in|at) (?:middle ?school|junior high){_NOT_A_PUPIL}", 11, 14),
    (rf"{_I_AM} (?:in|at) secondary school{_NOT_A_PUPIL}", 11, 18),
    (rf"{_I_AM} (?:in|at) (?:primary|elementary) school{_NOT_A_PUPIL}", 8, 12),
    (rf"{_I_AM} (?:in|at) (?:sixth|6th) form|{_EXAMS} a[ -]?levels", 16, 18),
    (rf"{_EXAMS} gcses?\b|\bmy gcses (?:are|start)", 14, 16),
)

_YEARS = [(re.compile(p), 0) for p in _IN_YEARS] + [(re.compile(p), 1) for p in _NEXT_BIRTHDAY]
_YEARS_AT_SCHOOL = [(re.compile(p), start, years) for p, start, years in _SCHOOL_YEARS]
_STAGES = [(re.compile(p), youngest, oldest) for p, youngest, oldest in _SCHOOL_STAGES]
_MINOR = re.compile(
    rf"{_I_AM} (?:a (?:minor|teen|teenager)\b(?! (?:at heart|again|inside|in \w+ing))"
    r"|under ?(?:18|the age of 18|age)\b)"
)
# A quick test that most sentences fail, so that they are spared the rest.
_MAY_GIVE_AGE = re.compile(
    r"\d|teen|school|grade|gcse|levels|minor|under ?age"
    rf"|\b(?:hs|junior|sixth|{'|'.join(_TENS)}|six|seven|eight|nine|ten|eleven|twelve)\b"
)
# Just before the words, these make them a comparison, a supposition or somebody else's.
_NOT_MEANT = re.compile(
    r"(?:\b(?:like|if|as though|when|until|till?|once|time|before|after|pretend\w*|imagine|thinks?"
    r"|thought|assumes?|(?:he|she|they) (?:said|says|wrote|goes|told me))(?: that)?,? ?|\" ?)$"
)
_PAST = re.compile(
    r"\b(?:was|(?:we|they) were|had|used to|years ago|back (?:in|then)|when|(?:19|20)\d\d)\b"
)


def age_in(sentence: str) -> Age | None:
    """The firmest age in a sentence that is in lower case and has no apostrophes."""
    return next(_ages(sentence), None) if _MAY_GIVE_AGE.search(sentence) else None


def _ages(sentence: str) -> Iterator[Age]:
    for pattern, years_ahead in _YEARS:
        for found in _meant(pattern, sentence):
            if (years := _number(found["n"]) - years_ahead) in _PLAUSIBLE:
                yield Age(years, years, Basis.YEARS)
    for pattern, start, school_years in _YEARS_AT_SCHOOL:
        for found in _meant(pattern, sentence):
            if (year := _number(found["n"])) in school_years:
                yield Age(start + year, start + year + 1, Basis.SCHOOL)
    for pattern, youngest, oldest in _STAGES:
        yield from (Age(youngest, oldest, Basis.SCHOOL) for _ in _meant(pattern, sentence))
    yield from (UNDER_18 for _ in _meant(_MINOR, sentence))


def _meant(pattern: re.Pattern[str], sentence: str) -> Iterator[re.Match[str]]:
    """The matches that are about the writer as they are now."""
    for found in pattern.finditer(sentence):
        is_past = found.groupdict().get("maybe_past") is not None and _PAST.search(sentence)
        if not (is_past or _NOT_MEANT.search(sentence, 0, found.start())):
            yield found


def _number(written: str) -> int:
    if written.isdecimal():
        return int(written)
    return sum(_NUMBERS.get(word, 0) for word in re.split("[ -]", written))
