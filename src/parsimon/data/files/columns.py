"""Decide what a column holds, from its survey: numbers, dates, truth values or levels."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import datetime
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from parsimon.data.files import levels, numbers
from parsimon.data.files.dates import ANY_ORDER, Date, parse_date
from parsimon.data.files.marks import PLAIN_MARKS, TEXT_MARKS, is_mark, tidy
from parsimon.data.files.numbers import Number, parse_number
from parsimon.data.files.options import DATE_ORDERS, Options, spelled
from parsimon.data.files.rules import CellError, Cells, Rule, by_distinct, cast_or_read, without
from parsimon.data.files.survey import Survey
from parsimon.errors import listing

_TRUTH = {"true": True, "false": False}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MARK_NAMES = {".": "a decimal point", ",": "a decimal comma"}


def typed_rule(survey: Survey, options: Options) -> Rule:
    """The rule for a column that the file's format, or Arrow, has typed."""
    if pa.types.is_dictionary(survey.kind):
        declared = pa.array(list(survey.counts), survey.kind.value_type)
        return Rule(lambda cells: _with_categories(cells, declared))
    if not (pa.types.is_floating(survey.kind) or pa.types.is_integer(survey.kind)):
        return Rule(lambda cells: cells, may_be_missing=survey.has_nulls)
    codes = _missing_codes(options)
    return Rule(lambda cells: without(_as_float(cells), codes), is_numeric=True)


def verbatim_rule() -> Rule:
    return Rule(lambda cells: without(cells, [""]))


class TextColumn:
    """A column that came as text, and what its distinct cells could be."""

    def __init__(self, name: str, survey: Survey, options: Options) -> None:
        self.name, self.survey, self.options = name, survey, options
        self.tidied = {cell: tidy(cell) for cell in survey.counts}
        self.present = {
            cell: text for cell, text in self.tidied.items() if not self._is_missing(text)
        }

    @cached_property
    def absent(self) -> list[str]:
        return [cell for cell in self.tidied if cell not in self.present]

    @cached_property
    def numbers(self) -> dict[str, Number]:
        found = {
            cell: number for cell, text in self.present.items() if (number := parse_number(text))
        }
        units = numbers.units_among(found.values())
        return {cell: number for cell, number in found.items() if number.unit in units}

    @cached_property
    def dates(self) -> dict[str, Date]:
        return {cell: date for cell, text in self.present.items() if (date := parse_date(text))}

    @cached_property
    def kind(self) -> str:
        if self.name in self.options.levels:
            return "levels"
        if not self.present or self._is_mostly(self.numbers):
            return "numbers"
        if self._is_mostly([cell for cell, date in self.dates.items() if date.values]):
            return "dates"
        is_truth = all(text.lower() in _TRUTH for text in self.present.values())
        return "truth" if is_truth else "levels"

    @cached_property
    def orders(self) -> list[str]:
        """The orders of day, month and year that fit the most dates; none if order is no issue."""
        fits = Counter(order for date in self.dates.values() for order in date.values)
        del fits[ANY_ORDER]
        orders = [order for order in DATE_ORDERS if fits[order] == max(fits.values(), default=1)]
        # Year first is usual only with hyphens, so that 31/01/24 needs no option.
        if len(orders) > 1 and not any("-" in self.present[cell][:3] for cell in self.dates):
            return [order for order in orders if order != "ymd"]
        return orders

    def rule(self, marks: set[str], separator: str | None, orders: set[str]) -> Rule:
        """The conversion, given the decimal marks and date orders that the whole file proves."""
        if self.kind == "levels":
            rule = self._levels_rule()
            rule.notes += self._decorated_note()
            return rule
        if self.kind == "numbers":
            rule = self._numbers_rule(marks, separator)
        elif self.kind == "dates":
            rule = self._dates_rule(orders)
        else:
            rule = Rule(lambda cells: by_distinct(cells, self._truth, pa.bool_()))
            rule.may_be_missing = self.survey.has_nulls or len(self.present) < len(self.tidied)
        rule.convert(pa.chunked_array([list(self.tidied)], pa.string()))  # Fail before any batch.
        rule.notes += self._marks_note({self.tidied[cell] for cell in self.absent})
        return rule

    def _is_missing(self, text: str) -> bool:
        return is_mark(text) or text in self.options.na

    def _is_mostly(self, cells: Collection[str]) -> bool:
        """By distinct values or by rows: either way, the rest are errors and not levels."""
        rows = self.survey.counts
        share = sum(rows[cell] for cell in cells) / sum(rows[cell] for cell in self.present)
        return 2 * len(cells) > len(self.present) or share >= 0.5

    def _marks_note(self, found: set[str]) -> list[str]:
        unusual = sorted(found - {*PLAIN_MARKS, *self.options.na})
        return [f"read {listing(list(map(repr, unusual)))} as missing."] if unusual else []

    def _unreadable(self, cell: str, what: str) -> CellError:
        return CellError(
            cell,
            f"is not {what}, unlike most of the column",
            "correct it",
            f"have it count as missing with {spelled('na', [tidy(cell)[:40]])}",
            is_stray=True,
        )

    def _truth(self, cell: str) -> bool | None:
        return _TRUTH.get(self.present.get(cell, "").lower())

    def _numbers_rule(self, marks: set[str], separator: str | None) -> Rule:
        mark, notes = self._decimal_mark(marks, separator)
        units = Counter(number.unit for number in self.numbers.values() if number.unit)
        unit = max(units, key=units.__getitem__, default="")
        may_lack_unit = not unit or numbers.is_currency(unit)
        if not may_lack_unit and 2 * units.total() < len(self.numbers):
            unit, may_lack_unit = "", True

        def read(cell: str) -> float | None:
            return self._number(cell, mark, unit, may_lack_unit)

        def convert(cells: Cells) -> Cells:
            cast = partial(numbers.cast_regular, mark=mark, unit=unit)
            values = cast_or_read(cells, cast, read, pa.float64(), self.absent)
            return without(values, _missing_codes(self.options))

        rule = Rule(convert, notes + self._codes_notes(), is_numeric=True, unit=unit)
        if unit:
            example = ": 12% is 12" * (unit == "%")
            rule.notes.append(f"read as numbers without the {unit!r}{example}.")
        if any(list(number.values) == [","] for number in self.numbers.values()):
            rule.reading.append("read with a decimal comma.")
        elif mark == "." and any("," in cell for cell in self.numbers):
            rule.reading.append("read with commas between thousands.")
        if any(text.endswith(")") for text in self.present.values()):
            rule.notes.append("read numbers in brackets as negative.")
        return rule

    def _number(self, cell: str, mark: str, unit: str, may_lack_unit: bool) -> float | None:
        text = tidy(cell)
        if self._is_missing(text):
            return None
        number = self.numbers.get(cell) or parse_number(text)
        if number is None and numbers.is_currency(unit) and text.replace(unit, "").strip() == "-":
            return 0.0  # The accounting format shows zero as "$ -".
        if number is None or not (number.unit == unit or numbers.is_number(text)):
            raise self._unreadable(cell, "a number")
        if mark not in number.values:
            cause = "the option asks for" if self.options.decimal else "the column has"
            raise CellError(cell, f"does not fit {_MARK_NAMES[mark]}, which {cause}", "correct it")
        value = number.values[mark]
        if number.unit != unit and (number.unit or not (may_lack_unit or value == 0)):
            others = f"are in {unit!r}" if unit else "have no unit"
            raise CellError(cell, f"differs from other cells, which {others}", "use one unit")
        return value

    def _decimal_mark(self, marks: set[str], separator: str | None) -> tuple[str, list[str]]:
        """From the option, else from the column itself, else from the other columns."""
        if self.options.decimal:
            return self.options.decimal, []
        proofs = Counter(
            m for number in self.numbers.values() for m in numbers.proven_marks([number])
        )
        if proofs:
            return proofs.most_common(1)[0][0], []
        doubtful = next((cell for cell, n in self.numbers.items() if n.is_ambiguous), None)
        mark = "," if marks == {","} else "."
        if doubtful is None:
            return mark, []
        values = self.numbers[doubtful].values
        has_commas = any("," in cell for cell in self.numbers)
        if not has_commas and mark == "." and len(marks) < 2:
            looks_grouped = separator not in (",", None) and numbers.look_grouped(
                self.present.values()
            )
            if not looks_grouped and (marks or separator != ";"):
                return mark, []
        elif len(marks) == 1:
            grouped = "1,234" if mark == "." else "1.234"
            note = f"read with {_MARK_NAMES[mark]}, like other columns, so {grouped} is 1234."
            return mark, [note] if has_commas == (mark == ".") else []
        raise CellError(
            doubtful,
            "is ambiguous",
            *(f"read it as {values[m]:.15g} with {spelled('decimal', m)}" for m in ".,"),
        )

    def _codes_notes(self) -> list[str]:
        texts = self.present.values()
        if any(re.fullmatch(r"0\d{2,}", text) for text in texts):
            lost = "leading zeros"
        elif any(text.isdecimal() and len(text) > 15 and float(text) >= 2**53 for text in texts):
            lost = "the last of 16 or more digits"
        else:
            return []
        return [
            f"read as numbers, which lose {lost}. Keep codes with {spelled('text', [self.name])}."
        ]

    def _dates_rule(self, file_orders: set[str]) -> Rule:
        order = self.options.date_order or self._date_order(file_orders)

        def read(cell: str) -> datetime | None:
            text = tidy(cell)
            if self._is_missing(text):
                return None
            date = parse_date(text)
            if date and (moment := date.under(order)):
                return moment
            if date and date.values:
                fits = spelled("date_order", next(iter(date.values)))
                problem = f"does not have the {_ORDER_NAMES[order]}" if order else "is ambiguous"
                raise CellError(cell, problem, "write all dates alike", f"give {fits}")
            raise self._unreadable(cell, "a date")

        has_zone = any(date.has_zone for date in self.dates.values())
        kind = pa.timestamp("us", "UTC" if has_zone else None)

        def cast(cells: pa.Array) -> pa.Array:
            return cells.cast(kind)

        def convert(cells: Cells) -> Cells:
            moments = cast_or_read(cells, cast, read, kind, [*self.absent, *self.options.na])
            return moments.cast(pa.timestamp("us"))

        rule = Rule(convert)
        how = f", {_ORDER_NAMES[order]}" if order and self.orders else ""
        is_borrowed = len(self.orders) > 1 and len(file_orders) == 1 and not self.options.date_order
        if is_borrowed:
            rule.notes.append(f"read as dates{how}, like other columns.")
        else:
            rule.reading.append(f"read as dates{how}.")
        if has_zone:
            rule.notes.append("converted times with a zone to UTC.")
        if any(date.has_short_year for date in self.dates.values()):
            rule.notes.append("read two-digit years as 1969 to 2068.")
        return rule

    def _date_order(self, file_orders: set[str]) -> str | None:
        orders = self.orders
        if len(file_orders) == 1 and file_orders <= set(orders):
            orders = list(file_orders)
        for cell, date in self.dates.items():
            moments = {order: date.values[order] for order in orders if order in date.values}
            if len(set(moments.values())) > 1:
                ways_out = (
                    f"read it as {moment.day} {moment:%B %Y} with {spelled('date_order', order)}"
                    for order, moment in moments.items()
                )
                raise CellError(cell, "is an ambiguous date", *ways_out)
        return orders[0] if orders else None

    def _levels_rule(self) -> Rule:
        known = self.options.levels.get(self.name)
        marks = (TEXT_MARKS | set(self.options.na)) - set(known or ()) | {""}
        if not self.survey.is_complete and known is None:
            return Rule(lambda cells: without(pc.utf8_trim_whitespace(cells), marks))
        counts: Counter[str] = Counter()
        for cell, text in self.tidied.items():
            if text not in marks:
                counts[text] += self.survey.counts[cell]
        merged = (
            levels.merged_spellings(counts)
            if known is None
            else levels.known_spellings(counts, known)
        )

        def read(cell: str) -> str | None:
            text = tidy(cell)
            return None if text in marks else merged.get(text, text)

        def convert(cells: Cells) -> Cells:
            if self.survey.is_complete and all(read(cell) in (cell, None) for cell in self.tidied):
                return without(cells, [cell for cell in self.tidied if read(cell) is None])
            return by_distinct(cells, read, pa.string())

        found = marks.intersection(self.tidied.values())
        return Rule(
            convert, self._marks_note(set(found)) + self._levels_notes(counts, merged, found)
        )

    def _decorated_note(self) -> list[str]:
        """For cells such as ~1.5 or 2.4M, which may be labels but are more likely amounts."""
        pattern = re.compile(r"\D{0,3}\d+[.,]\d+\D{0,3}")
        alike = [text for text in self.present.values() if pattern.fullmatch(text)]
        if self.name in self.options.levels or 2 * len(alike) <= len(self.present):
            return []
        return [f"kept as text. If cells such as {alike[0]!r} are amounts, leave only the number."]

    def _levels_notes(
        self, counts: Counter[str], merged: dict[str, str], marks: Collection[str]
    ) -> list[str]:
        notes, keep = [], spelled("text", [self.name])
        if changes := [f"{old!r} into {new!r}" for old, new in merged.items() if old != new]:
            notes.append(f"merged {listing(changes, 4)}. Keep them apart with {keep}.")
        if "NA" in marks and all(re.fullmatch("[A-Z]{2}", level) for level in counts):
            notes.append(f"read 'NA' as missing. If it is a code like the others, give {keep}.")
        if doubtful := [level for level in counts if is_mark(level)]:
            notes.append(
                f"kept {doubtful[0]!r} as a level. If it means missing, give"
                f" {spelled('na', doubtful[:1])}."
            )
        return notes


def _missing_codes(options: Options) -> list[float]:
    """The user's marks that are numbers, so that -999 also matches -999.0."""
    codes = [code.values for code in map(parse_number, options.na) if code and not code.unit]
    return [values.get(options.decimal or ".", min(values.values())) for values in codes]


def _as_float(cells: Cells) -> Cells:
    return cells if cells.type == pa.float64() else cells.cast(pa.float64(), safe=False)


def _with_categories(cells: Cells, declared: pa.Array) -> Cells:
    positions = pc.index_in(cells.cast(declared.type), declared).combine_chunks()
    array = pa.DictionaryArray.from_arrays(positions, declared, ordered=cells.type.ordered)
    return pa.chunked_array([array])
