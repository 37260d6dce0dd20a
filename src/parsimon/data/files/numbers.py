"""Numbers as people write them: 1.234,5 or ($1,200) or 12 %."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACR])?\$|[€£¥₹₩₽₺₪฿₫₴₦₱]|kr\.?|Rs\.?|zł|Kč"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR"
)
_AREA_OR_VOLUME = r"(?:[kcm]?m|ft)[23]|(?:sq|cu)\.? (?:ft|m|km)\.?|fl\.? oz"
_KNOWN_UNIT = re.compile(
    rf"{_CURRENCY}|[%‰]|°[CF]?|[kmµ]?g|[kcmµn]?m[²³]?|m[lL]|lbs?|oz|ft|mph|km/h|ms|min|kWh?|[KMGT]B"
    rf"|{_AREA_OR_VOLUME}|(?:{_CURRENCY})(?:[kKMB]|/\w+)"
)
_NUMBER = re.compile(
    rf"(?P<sign>[-+])? ?(?:(?P<prefix>{_CURRENCY}) ?(?P<inner_sign>[-+])? ?)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.,])?)(?P<exponent>[eE][-+]?\d+)?(?P<last_sign>-)?"
    rf"(?P<gap> )?(?P<suffix>{_AREA_OR_VOLUME}|[^\d\s.,+\-()'][^\d\s()]{{0,11}})?"
)
_BRACKETED = re.compile(rf"((?:{_CURRENCY})?) ?\(([^()+-]+)\) ?((?:%|{_CURRENCY})?)")
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*|(?!0)\d{{1,3}}([{other}' ])\d{{3}}(?:\1\d{{3}})*"
        rf"|(?!0)\d\d?(?:{lakh}\d\d)+,\d{{3}})(?:[{mark}]\d*)?"
    )
    for mark, other, lakh in ((".", ",", ","), (",", ".", "(?!)"))  # India writes 12,34,567.
}
_TO_FLOAT = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord("\N{MINUS SIGN}"): ord("-"),
    ord("\N{EN DASH}"): ord("-"),
    ord("\N{RIGHT SINGLE QUOTATION MARK}"): ord("'"),
}
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


class Number(NamedTuple):
    """A cell's value under each decimal mark that fits it, and what was written beside it."""

    values: dict[str, float]
    unit: str = ""
    unit_is_apart: bool = False

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def parse_number(text: str) -> Number | None:
    """Read tidy text. Python's `float` gives the nearest double."""
    if not text.isascii():
        text = text.translate(_TO_ASCII)
    if "(" in text and (bracketed := _BRACKETED.fullmatch(text)):
        text = "-" + "".join(bracketed.groups())
    match = _NUMBER.fullmatch(text)
    if match is None:
        return Number(dict.fromkeys(".,", float(text))) if _INFINITY.fullmatch(text) else None
    sign, prefix, inner_sign, digits, exponent, last_sign, gap, suffix = match.groups("")
    sign += inner_sign + last_sign
    if len(sign) > 1 or (prefix and suffix and not is_known_unit(prefix + suffix)):
        return None
    values = {
        mark: float(sign + digits.translate(_TO_FLOAT[mark]) + exponent)
        for mark, pattern in _DIGITS.items()
        if pattern.fullmatch(digits)
    }
    return Number(values, prefix + suffix, bool(gap)) if values else None


def is_known_unit(unit: str) -> bool:
    return _KNOWN_UNIT.fullmatch(unit) is not None


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


def is_number(text: str) -> bool:
    """Whether tidy text is a number whatever its neighbours are, which "1Fam" is not."""
    number = parse_number(text)
    return number is not None and (not number.unit or is_known_unit(number.unit))


def units_among(numbers: Collection[Number]) -> set[str]:
    """The endings that are units, and not parts of labels such as "2B" or "1 Low"."""
    counts = Counter(number.unit for number in numbers)
    apart = {number.unit for number in numbers if number.unit_is_apart}
    return {
        unit
        for unit, count in counts.items()
        if not unit
        or is_known_unit(unit)
        or count >= 10
        or (unit in apart and count >= 3 and 2 * count > len(numbers))
    }


def proven_marks(numbers: Iterable[Number]) -> set[str]:
    """The decimal marks that some number cannot do without: 12,5 and 1.234.567 need the comma."""
    return {mark for number in numbers if len(number.values) == 1 for mark in number.values}


def marks_in_sample(cells: pa.Array) -> set[str]:
    """The decimal marks proven by raw cells from all over a table."""
    shaped = cells.filter(pc.match_substring_regex(cells, r"^\D{0,5}\d[^:/\pL]*\D{0,5}$"))
    undecided = pc.match_substring_regex(shaped, r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}\D*$")
    telling = shaped.filter(pc.invert(undecided))
    texts = [
        " ".join(cell.split())
        for mark in ".,"
        for cell in telling.filter(pc.match_substring(telling, mark))[:500].to_pylist()
    ]
    return proven_marks(filter(None, map(parse_number, filter(is_number, texts))))


def cast_regular(cells: pa.Array, mark: str, unit: str) -> pa.Array | None:
    """Convert in Arrow, if all cells have the commonest forms, such as -$1,234.5 or 12,5 %."""
    thousands = "," if mark == "." else "."
    if not unit and mark == "." and not pc.any(pc.match_substring(cells, ",")).as_py():
        return pc.ascii_trim(cells, " ").cast(pa.float64())
    digits = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)([{mark}]\d+)?"
    before = rf"\Q{unit}\E ?{digits}|" if is_currency(unit) else ""
    pattern = rf"^ *-?({before}{digits} ?\Q{unit}\E) *$"
    if "\\" in unit or pc.all(pc.match_substring_regex(cells, pattern)).as_py() is False:
        return None
    for old, new in ((unit, ""), (" ", ""), (thousands, ""), (mark, ".")):
        if old and old != new:
            cells = pc.replace_substring(cells, old, new)
    return cells.cast(pa.float64())


def look_grouped(texts: Collection[str]) -> bool:
    """Whether points seem to part thousands: 950 beside 1.200, and never 1.2 or 1.25."""
    plain = [text.lstrip("-") for text in texts]
    return any(len(text) == 3 for text in plain) and all(
        re.fullmatch(r"\d{1,3}(\.\d{3})?", text) for text in plain
    )
