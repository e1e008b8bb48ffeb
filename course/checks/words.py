"""Numbers that are spelled out, as in "twenty-one" or "minus 3"."""

import re

SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|"
    "eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
)
TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
VALUES = dict(zip(f"{SMALL}|{TENS}".split("|"), [*range(20), *range(20, 100, 10)], strict=True))
POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9}

DIGIT = "one|two|three|four|five|six|seven|eight|nine"
BELOW_100 = rf"(?:(?:{TENS})(?:[- ](?:{DIGIT}))?|{SMALL})\b"
BELOW_1000 = rf"(?:{DIGIT}) hundred(?:(?: and)? {BELOW_100})?|{BELOW_100}"
NUMBER_WORD = "|".join([*VALUES, *POWERS])


def in_figures(text: str) -> str:
    """The text with the number that begins it in figures: "minus three eV" is "-3 eV"."""
    text = re.sub(r"(?i)^(minus|negative) (?=[\w.])", "-", text)
    text = re.sub(rf"(?i)^(-?)({BELOW_1000})", _as_numeral, text)
    if scaled := re.match(rf"(?i)(-?[\d.]+) ({'|'.join(POWERS)})\b", text):
        return f"{scaled[1]}e{POWERS[scaled[2].casefold()]}{text[scaled.end() :]}"
    return text


def _as_numeral(match: re.Match[str]) -> str:
    total = 0
    for word in re.findall(r"\w+", match[2].casefold()):
        total = total * 100 if word == "hundred" else total + VALUES.get(word, 0)
    return f"{match[1]}{total}"
