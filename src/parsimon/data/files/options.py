"""The options that settle how a file is read."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from parsimon.errors import OptionError

DATE_ORDERS = ("dmy", "mdy", "ymd")
SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}


@dataclass
class Options:
    """The keyword arguments of `read_table`, checked."""

    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    header: int | None = None
    na: Sequence[str] = ()
    columns: Sequence[str] | None = None
    drop: Sequence[str] = ()
    text: Sequence[str] = ()
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.na, self.drop, self.text = _texts(self.na), _texts(self.drop), _texts(self.text)
        if self.columns is not None:
            self.columns = _texts(self.columns)
        if self.separator is not None:
            self.separator = _separator(self.separator)
        if self.decimal not in (None, ".", ","):
            raise OptionError(f'decimal (--decimal) must be "." or ",", not {self.decimal!r}.')
        if self.date_order not in (None, *DATE_ORDERS):
            raise OptionError(
                f"date_order (--date-order) must be dmy, mdy or ymd, not {self.date_order!r}."
            )
        if self.header is not None and (type(self.header) is not int or self.header < 1):
            raise OptionError(
                f"header (--header) must be a line number, counted from 1, not {self.header!r}."
            )
        if self.encoding is not None:
            self.encoding = _encoding(self.encoding)


def spelled(option: str, value: str | int | list[str]) -> str:
    """An option in both spellings, for a message: decimal="," (--decimal ,)."""
    word = str(value[0] if isinstance(value, list) else value)
    literal = repr(value) if '"' in word or "'" in word else repr(value).replace("'", '"')
    is_bare = all(character.isalnum() or character in "._,-" for character in word)
    return f"{option}={literal} (--{option.replace('_', '-')} {word if is_bare else repr(word)})"


def _texts(values: Sequence[str] | None) -> list[str]:
    if isinstance(values, str):
        return [values]
    return [] if values is None else [str(value) for value in values]


def _separator(given: str) -> str:
    by_name = {name: separator for separator, name in SEPARATOR_NAMES.items()} | {"\\t": "\t"}
    separator = by_name.get(given, given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise OptionError(
            f'separator (--separator) must be one character, such as ";", or "tab", not {given!r}.'
        )
    return separator


def _encoding(given: str) -> str:
    try:
        "a".encode(given)  # Also refuses codecs that are not for text, such as base64.
    except (LookupError, ValueError):
        raise OptionError(
            f"encoding (--encoding) {given!r} is unknown. Try utf-8, cp1252 or utf-16."
        ) from None
    return codecs.lookup(given).name
