"""Questions answered by choosing one option, or several."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from course.checks.question import Question
from course.checks.report import CheckFailed, Finding

LONGEST_TEXT = 1000
FILLERS = {"and", "option", "options", "answer", "choice"}
OPENING = (
    r"(?:the|my|correct|right|best|answers?|options?|choices?|is|are|it|it's|i|i'd|would|"
    r"think|guess|choose|chose|pick|say|both|only|just|probably|maybe|definitely)\b"
)
BECAUSE = r"\b(?:because|since|as|due to)\b"
RIGHT = r"(?:is|are) (?:both |also |the )?(?:right|correct|true|best|better|answer)\b"
WRONG = r"(?:is|are) (?:both |all )?(?:wrong|false|incorrect|not (?:right|correct|true))\b"
# "a" is the article before any word but these.
ARTICLE = r"\ba (?!(?:is|are|was|and|or|too|also|only|not|because|since|as|due|does|has)\b)(?=\w)"


class Choice(Question):
    """One of `options`, or `several`. Options are letters ("abcd") or a list of single words."""

    def __init__(
        self, name: str = "", options: Iterable[str] = "abcd", *, several: bool = False
    ) -> None:
        super().__init__(name)
        self.options = [option.casefold() for option in options]
        self.several = several

    def read(self, answer: Any) -> list[str]:
        parts = answer if isinstance(answer, list | tuple | set | frozenset) else [answer]
        chosen = set()
        if all(isinstance(part, str) and len(part) <= LONGEST_TEXT for part in parts):
            chosen = {word for part in parts for word in self._words(part)}
        if not chosen or not chosen <= set(self.options):
            raise CheckFailed(f"Choose from {', '.join(self.options)}, and type it in quotes.")
        if len(chosen) > 1 and not self.several:
            raise CheckFailed(f"Choose one option: the answer names {len(chosen)}.")
        return sorted(chosen)

    def matches(self, value: list[str], target: Any) -> bool:
        return value == self.read(target)

    def preview(self, value: list[str]) -> str:
        return f"Read as {', '.join(value)}."

    def diagnose(self, value: list[str]) -> Finding:
        if not self.several:
            return super().diagnose(value)
        if set(value) < set(self.read(self.key)):
            return Finding("wrong", "What you chose is right, but there is more.")
        return Finding("wrong", "At least one of your choices does not belong.")

    def _words(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFKC", text).casefold()
        if re.fullmatch(r"\W*\w\W*[-–—]\W*\w\W*", text) and self.several:
            raise CheckFailed("A dash could mean a range. Name each option that you choose.")
        words = [word for word in re.findall(r"\w+(?:-\w+)*", text) if word not in FILLERS]
        if all(word in self.options for word in words):
            return words
        head = re.split(BECAUSE, text)[0]
        run = [word for word in re.findall(r"\w+", head) if word not in FILLERS]
        if self.several and len(run) == 1 and len(set(run[0])) == len(run[0]):
            letters = list(run[0])  # "ac"
            if set(letters) <= set(self.options):
                text = text.replace(head, f"{', '.join(letters)} ", 1)
        return self._from_sentence(text)

    def _from_sentence(self, text: str) -> list[str]:
        """The options that open a sentence, provided that the rest is only a reason for them."""
        text = " ".join(re.sub(r"[*_`\"]|\b(e\.g|i\.e)\.", " ", text).replace("’", "'").split())
        option = _any_of(self.options)
        listed = rf"{option}(?:(?:[ ,;&+/()]|\band\b|\boption\b)+(?!{ARTICLE}){option})*+"
        match = re.fullmatch(rf"(?:\W|{OPENING})*?({listed})(.*)", text)
        if not match:
            return []
        chosen, rest = re.findall(option, match[1]), match[2]
        ends_cleanly = re.match(rf" ?(?:$|[^\w\s]|{BECAUSE}|{RIGHT}|only$|(?:and|but) not )", rest)
        is_denied = re.match(rf"\W*(?:{WRONG}|is not|isn't|wrong|incorrect)", rest)
        may_go_on = self.several and re.match(rf"[ ,;&+/()]*(?:and )?{ARTICLE}", rest)
        if len(chosen) > 1 and re.match(r"\)? is ", rest):  # "b, c is better" is no list
            return []
        if not ends_cleanly or is_denied or (may_go_on and not rest.startswith(") a")):
            return []
        return chosen + self._also_chosen(rest, chosen)

    def _also_chosen(self, reason: str, chosen: list[str]) -> list[str]:
        """Options that follow with their own words: the c of "a) scaling c) selection".

        Raises CheckFailed if the reason names another option that may be meant as a choice.
        """
        other = _any_of([option for option in self.options if option not in chosen])
        others = rf"\(?{other}\)?(?:(?:,| and| or| nor) \(?{other}\)?)*"
        reason = re.sub(ARTICLE, "", reason)
        ruled_out = rf"\b(?:not|unlike|neither|rather than|instead of) (?:option )?{others}"
        reason = re.sub(rf"{ruled_out}|{others} {WRONG}", "", reason)
        if not re.search(other, reason):
            return []
        hedge = r"\b(?:or|maybe|perhaps|possibly|also|actually|mean|so|choose|pick|answer is)"
        is_offered = re.search(
            rf"{hedge}\W+(?:option )?{other}|(?:\band|[,;.?]) \(?{other}\W*(?:$|{BECAUSE})|"
            rf"{other}\)? (?:{RIGHT}|too\b|also\b|as well)",
            re.sub(rf"({other})(?: and {other})+", r"\1", reason),  # "both a and c" is one mention
        )
        before_because = re.split(BECAUSE, reason)[0]
        labels = re.findall(rf"(?<![^\s(])({other})[).:]", before_because)
        if not is_offered:
            if self.several and _are_more_choices(labels, reason, other):
                return labels
            if self.several:
                reason = re.sub(rf"{BECAUSE} {others}", "", reason)  # why those were left out
            if not (re.search(other, reason) if self.several else labels):
                return []
        raise CheckFailed("The answer names other options as well. Type only what you choose.")


def _are_more_choices(labels: list[str], text: str, other: str) -> bool:
    """Whether each mention of another option is a label, with no verdict or comparison by it."""
    verdict = rf"{other}[).:] (?:is|are|does|would|no|not|yes|true|false|wrong)\b"
    comparison = rf"\b(?:than|like|as|in|of|to|with|from|but|while|whereas|except) \(?{other}"
    return labels == re.findall(other, text) and not re.search(f"{verdict}|{comparison}", text)


def _any_of(options: list[str]) -> str:
    """A pattern for any of the options as a word of its own."""
    names = "|".join(map(re.escape, options)) or "(?!)"
    return rf"(?<![\w'°])(?<!\w-)(?:{names})(?![\w']|-\w)"
