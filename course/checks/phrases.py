"""Find the number and its unit in a phrase, such as "MAE: about 62 ± 19 meV on new rows".

Words are dropped only where they cannot change the number. Any others stay with the unit, and
are refused there.
"""

import re
from dataclasses import dataclass

from course.checks.arithmetic import NUMERAL, calculate, plain_numerals, plain_signs
from course.checks.report import CheckFailed
from course.checks.units import is_unit
from course.checks.words import NUMBER_WORD, in_figures

ARITHMETIC = re.compile(r"(?:\d\.?[eE][-+]?\d|sqrt|[-+*/(),.'_ \d])*")
FIGURES = r"(?>[\d.,]*\d(?:[eE][-+]?\d+)?)"  # a numeral that may still hold commas
POWER_OF_TEN = r"(?: ?\* ?10\*\*\(?[-+]?\d+\)?)"

HEDGE = (
    r"(?:about|approx(?:imately)?|around|roughly|circa|ca|nearly|almost|exactly|just|only|"
    r"maybe|perhaps|probably|close to|i think|i guess)\b\.?"
)
STATISTIC = r"(?:rmse\w*|mae|mse|se[pc]?|sd|aic|bic|rpd|[rqt](?:\*\*)?2|mean|error|bias|slope)\b"
OPENING = re.compile(
    rf"(?i)^(?:(?:{HEDGE}|{STATISTIC}(?: of)?|(?:the|an?|answer|it'?s|i g[eo]t|there are)\b),? )+"
)
REASON = re.compile(r"(?i)[ ,;(-]+(?:(?:because|since|which)\b.*|so \D*$)")
REMARK = re.compile(
    r"(?i)(?:^|[,;.]? \(?|^[,(] ?)"
    r"(?:(?:of|on|for|in|at|over|across|from|with|using|after|when|by|to) (?=\w)|"
    rf"(?:{HEDGE}|{STATISTIC}|or so|rounded|overall)\)?$)"
)
# Words that bound, deny or rework the number beside them.
BOUND = r"not|no|never|isn't|than|least|most|above|below|under|less|more|fewer|between"
CHANGES_NUMBER = re.compile(
    rf"(?i)\b(?:{BOUND}|or(?! so)|plus|minus|times|twice|squared|cubed|power|root|factorial|"
    r"divided|multiplied|point|per ?cent\w*|half|halves|thirds?|quarters?|(?:four|fif|ten)ths?|"
    r"dozens?|(?:hundred|thousand|million|billion)(?:th)?s?)\b"
)


@dataclass(frozen=True)
class Phrase:
    """The parts of a typed answer that decide its value."""

    number: str  # a numeral or a sum
    unit: str = ""
    label_unit: str = ""  # the meV of "MAE (meV) = 62"
    unit_in_doubt: bool = False  # in "0.8 ± 5 %", it may belong to the uncertainty alone


def read_phrase(text: str, counting: bool = False) -> Phrase:
    """Take a typed answer apart. When `counting`, words after the number name what is counted."""
    label, result = _label_and_result(REASON.sub("", plain_signs(text)))
    result = in_figures(OPENING.sub("", result)).rstrip(".!? ")
    result, unit_in_doubt = _without_uncertainty(result)
    number, rest = _number_and_rest(_with_unit_last(result))
    if not re.search(r"\d", number):
        raise CheckFailed(f'"{text.strip()}" does not start with a number.')
    unit = _without_noun(rest) if counting else rest
    is_share_of_noun = re.match("% (?!of |out of )", unit) and not _without_noun(unit[1:])
    if is_share_of_noun and not is_unit(unit):
        unit = "%"  # "80% correct"
    return Phrase(number, _without_remark(unit), _unit_in_label(label), unit_in_doubt)


def _label_and_result(text: str) -> tuple[str, str]:
    """The first and last steps of "MAE = 0.31/5 = 0.062"."""
    if re.search(r"[<>≤≥≠]|!=", re.sub("[-=]>", "=", text)):
        raise CheckFailed(f'"{text}" gives a bound. Type the number itself.')
    if re.match(rf"{FIGURES} ?~ ?\d", text):
        raise CheckFailed(f'"{text}" could be a range. Type one number.')
    if re.match(rf"(?i){STATISTIC} - ", text):
        raise CheckFailed(f'The dash in "{text}" could be a minus. Type only the number.')
    marked = re.sub(r"^((?:\d+-)?[^\W\d][^:=]*):", r"\1=", text)
    if not re.match(rf"-?{FIGURES} ?[A-Za-z%]", text):  # "3 rows is 5%" has its answer first
        marked = re.sub(r"\b(is|was|equals)\b", "=", marked)
    *steps, result = re.split("[-=]>|[=≈≃≅~→]", marked)
    for position, step in enumerate(steps):
        if re.search(r"(?i)\b(not|never)\b", step) or _holds_an_answer(step.strip(), position):
            raise CheckFailed(f'"{text}" says more than one thing. Type only the answer.')
    return (steps[0].strip() if steps else ""), result.strip()


def _holds_an_answer(step: str, position: int) -> bool:
    """Whether a step is a result and then a new label, like the middle of "a = 1, b = 2"."""
    step = in_figures(OPENING.sub("", step))
    if not re.match(r"[-+]?\.?\d(?!\d*-[a-z]{2})", step):
        return False
    if re.search(r"[,;] ?[^\W\d]|\b(and|or|but|so|for|with|when|where|if|at|on)\b", step):
        return True
    if step.count("(") > step.count(")"):
        return True
    last = re.search(r"[\w%).] ([^\W\d]\w*)$", step)
    if position == 0 or last is None:
        return False
    return not is_unit(last[1]) or bool(re.fullmatch(rf"(?i:{STATISTIC})|[knpNQR]", last[1]))


def _unit_in_label(label: str) -> str:
    match = re.search(r"(?:\bin |[(\[]|/ ?|, )(?:in )?([^()\[\]]+?)[)\]]?$", label)
    # A lone letter is more likely a variable, as in "f(a)" or "sum/N".
    if match and not re.fullmatch(r"[A-JL-Za-z]|atoms?", match[1]) and is_unit(match[1]):
        return match[1]
    return ""


def _without_uncertainty(text: str) -> tuple[str, bool]:
    """The text without its ± part, and whether the unit may belong to that part alone."""
    text = re.sub(r"(?i)\+ ?/ ?-|\+_|\\pm|∓|plus[ /-](or )?minus|(?<= )\+ ?-(?= )", "±", text)
    adds_negatives = text.count("+-") > 1 or re.search(r"\) ?/ ?\d", text)  # (-1.5+-1.4)/2
    if not adds_negatives:
        text = text.replace("+-", "±")
    text = text.removeprefix("±").strip()  # an uncertainty that is itself the answer
    text = re.sub(r"^(-?\d*[.,]\d+)\(\d{1,2}\)", r"\1", text)  # 1.542(3)
    match = re.fullmatch(rf"(.+?) ?\(?± ?({FIGURES})({POWER_OF_TEN}?)(.*)", text)
    if not match:
        return text, False
    value, spread, power, rest = match.groups()
    if value.startswith("(") and value.count("(") > value.count(")"):
        value = value[1:]
    rest = rest.removeprefix(")")
    shares_power = power and not re.search(r"\*\*|\d[eE]", value)
    if shares_power or "±" in rest or re.match(r" ?[-+*/] ?(?!10\*\*)[\d(]", rest):
        raise CheckFailed(f'It is unclear how far the ± reaches in "{text}". Leave it out.')
    number, unit = _number_and_rest(value)
    if unit:
        return value, False
    is_wider = calculate(plain_numerals(spread) + power) > abs(calculate(plain_numerals(number)))
    return value + rest, is_wider


def _with_unit_last(text: str) -> str:
    """A sum that has its unit inside, with the unit moved: "-4.26 eV / 2" is "-4.26 / 2 eV"."""
    match = re.fullmatch(
        rf"(?P<first>\(?[-+]?{FIGURES}) ?(?P<unit>(?:[^\W\d]|[%°])[^()]*?)(?<![* ])"
        rf"(?P<terms>(?: ?[-+] ?{FIGURES} ?(?P=unit))*\)?)"
        rf"(?P<factors>(?: ?[*/] ?{FIGURES})*)(?: atoms?)?",
        text,
    )
    if not match or not re.search(r"\d", match["terms"] + match["factors"]):
        return text
    terms = match["terms"].replace(match["unit"], "")
    return f"{match['first']}{terms}{match['factors']} {match['unit']}"


def _number_and_rest(text: str) -> tuple[str, str]:
    number = ARITHMETIC.findall(text)[0]
    if number != text:
        # These begin what follows: 1/cm, /cm, (eV), a remark, 5-fold.
        number = re.sub(r"( 1/|[/(,]|(?<=\d)-) ?$", "", number)
    return number.strip(), text[len(number) :].strip(" []")


def _without_noun(rest: str) -> str:
    """Nothing, if the text after a count only names what was counted."""
    noun = re.sub(rf"(?i)\b(out )?of (the )?(\d+|{NUMBER_WORD})\b", "", rest)
    is_noun = re.fullmatch(r"[-,( ]*([A-Za-z]{3}[A-Za-z ,)-]*)?", noun)
    changes_count = CHANGES_NUMBER.search(noun) or re.search(rf"(?i)\b({NUMBER_WORD})\b", noun)
    return "" if is_noun and not changes_count else rest


def _without_remark(rest: str) -> str:
    """The unit in the text after a number: "%" in "% of rows", and "meV" in "in meV"."""
    named = re.fullmatch(r"[,( ]*in (?:units of )?(.+?)\)?", rest)
    if named and is_unit(named[1]):
        return named[1]
    start = REMARK.search(rest)
    if not start:
        return rest
    unit, remark = rest[: start.start()], rest[start.start() :]
    if CHANGES_NUMBER.search(remark) or _holds_a_number(remark, unit):
        return rest
    names_unit = any(map(is_unit, re.findall(r"\b(?:in|of) (?!an? )([^\s,)]+)", remark)))
    return rest if names_unit and not unit else unit


def _holds_a_number(remark: str, unit: str) -> bool:
    """Whether a remark has a number that could be part of the answer, unlike "on 5 folds"."""
    remark = re.sub(rf"(?i)\b({NUMBER_WORD})\b", "1", remark)
    setting = r"on|for|across|with|using|after|over the" + ("|of|over" if unit else "")
    remark = re.sub(rf"\b({setting}) (the |all )?\d+[ -][a-z]{{3}}", "", remark)
    remark = re.sub(rf"\bat {NUMERAL} ?[^\d\s]|\bto \d (d\.?p|s\.?f|dec|sig)", "", remark)
    return bool(re.search(r"\b\d", remark))
