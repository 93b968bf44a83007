"""Reading and printing numbers, as exact fractions."""

import unicodedata
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

import regex

from fieldassist.errors import FieldassistError

FIGURES = 4
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_WORDS = {word: value for value, word in enumerate(_SMALL)} | {word: 20 + 10 * at for at, word in enumerate(_TENS)}
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_SMALL[1:10])})\b)?|{'|'.join(_SMALL)})\b"
_UNDER_1000 = rf"(?:(?:{_UNDER_100} |a )?hundred\b(?: (?:and )?{_UNDER_100})?|{_UNDER_100})"
_SPELT = rf"\b(?:(?:{_UNDER_1000} |a )?thousand\b(?: (?:and )?{_UNDER_1000})?|{_UNDER_1000})"
_DIGIT = rf"(?:{'|'.join(_SMALL[:10])})\b"
_PARTS = {"half": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4}
# Patterns stay text until they are used: compiling them all would slow every start.
_FRACTION = (
    rf"\b(?:(?P<whole>\d+) and )?(?:(?P<count>[123]|a)[ -](?P<part>{'|'.join(_PARTS)})|(?P<part>half|quarter))\b"
)
_HAS_WORDS = regex.compile(rf"\b(?:{'|'.join([*_WORDS, *_PARTS])}|hundred|thousand)\b")
NUMBER = r"(?:(?:\d+[ -])?\d+/\d+|\d+(?: \d{3}(?!\d))*(?:[.,]\d+)*|\.\d+)"


class MeasureError(FieldassistError):
    """The text is no number, amount or rate."""


class TwoReadings(MeasureError):
    """`readings` gives, for each meaning as it is shown, a spelling that has no other."""

    def __init__(self, typed: str, readings: dict[str, str]) -> None:
        super().__init__(f'Does "{typed}" mean {" or ".join(readings)}?')
        self.typed, self.readings = typed, readings


def plain(text: str) -> str:
    """In lower case, with ASCII digits, dashes and fractions: "1½ m²" and "one and a half m2" are "1 1/2 m2"."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", regex.sub(r"(?=[¼-¾⅐-⅞])", " ", text))
        text = regex.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)
    text = " ".join(text.lower().translate(str.maketrans("⁄–—−~’٫", "/----'.")).split())
    if not _HAS_WORDS.search(text):
        return text
    text = regex.sub(
        rf"(?:(?P<whole>{_SPELT}) |\b)point(?: (?P<digit>{_DIGIT}))+|(?P<whole>{_SPELT})", _in_digits, text
    )
    return regex.sub(rf"{_FRACTION}(?: of)?(?: an?\b)?", _as_fraction, text)


def _in_digits(found: regex.Match[str]) -> str:
    decimals = "".join(str(_WORDS[digit]) for digit in found.captures("digit"))
    return _apart(found, f"{_spelt(regex.split('[ -]', found['whole'] or ''))}{decimals and '.'}{decimals}")


def _as_fraction(found: regex.Match[str]) -> str:
    fraction = f"{(found['count'] or '1').replace('a', '1')}/{_PARTS[found['part']]}"
    return _apart(found, f"{found['whole']} {fraction}" if found["whole"] else fraction)


def _apart(found: regex.Match[str], digits: str) -> str:
    """ "2 hundred" must not become 2 100, nor "4 half litres" 4 1/2."""
    return f"x {digits}" if regex.search(r"\d[ -]$", found.string[: found.start()]) else digits


def read_number(text: str, *, points: bool = False) -> Fraction:
    """Plain text that matches NUMBER. With `points`, a point is known to be the decimal mark, as in a label row."""
    if found := regex.fullmatch(r"(?:(\d+)[ -])?(\d+)/(\d+)", text):
        if not 0 < int(found[2]) < int(found[3]) <= 16:  # 15/20 is two numbers
            raise MeasureError(f'"{text}" is not one number.')
        return int(found[1] or 0) + Fraction(int(found[2]), int(found[3]))
    return _written(text, points)


def _spelt(words: list[str]) -> int:
    total = part = 0
    for word in words:
        if word == "thousand":
            total, part = 1000 * (part or 1), 0
        else:
            part = 100 * (part or 1) if word == "hundred" else part + _WORDS.get(word, 0)
    return total + part


def _written(text: str, points: bool) -> Fraction:
    joined = text.replace(" ", "")
    if regex.fullmatch(r"\d+ (?!000)\d{3}", text):  # "2 200 litre tanks"
        raise TwoReadings(text, {joined: joined, text[-3:]: text[-3:]})
    if (found := regex.fullmatch(r"([1-9]\d{0,2})([.,])(\d{3})", joined)) and not (points and found[2] == "."):
        decimal, whole = f"{found[1]}.{found[3]}", found[1] + found[3]
        raise TwoReadings(text, {whole: whole, decimal.rstrip("0").rstrip("."): f"{decimal}0"})
    if regex.fullmatch(r"\d*[.,]?\d+", joined):
        return Fraction(joined.replace(",", "."))
    for between, point in (",.", ".,"):  # India groups in twos: 1,00,000
        if regex.fullmatch(rf"[1-9]\d{{0,2}}(?:\{between}\d{{2,3}})*\{between}\d{{3}}(?:\{point}\d+)?", joined):
            return Fraction(joined.replace(between, "").replace(point, "."))
    raise MeasureError(f'"{text}" is not a number.')


def shown(value: Fraction, *, down: bool = False, figures: int = FIGURES) -> str:
    """With every digit of the whole part, and with no mark between thousands."""
    context = Context(max(figures, len(str(int(value)))), ROUND_DOWN if down else ROUND_HALF_EVEN)
    return f"{context.divide(Decimal(value.numerator), Decimal(value.denominator)).normalize(context):f}"


def exactly(value: Fraction) -> str:
    """1.125 gains a zero, so that it cannot be read as a thousand and more."""
    return regex.sub(r"(?<=\.\d{3})$", "0", shown(value, down=True, figures=20))
