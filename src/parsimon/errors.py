"""The errors and the warning that parsimon raises on purpose."""

import difflib
from collections.abc import Iterable, Sequence


class ParsimonError(ValueError):
    """Base of every deliberate error. Its message names the cause and the way out."""


class DataError(ParsimonError):
    """The data, or the file that holds it, cannot be used as it is."""


class NoRowsError(DataError):
    """A file has a header and nothing else, which among several files is no fault."""


class FormulaError(ParsimonError):
    """The formula cannot be read, or does not fit the data."""


class OptionError(ParsimonError):
    """An option has a bad value, or does not apply to this method or this data."""


class NeedsRowsError(OptionError):
    """What was asked takes the rows themselves, and streamed data keeps only their moments."""


class ParsimonWarning(UserWarning):
    """A result was given, but the input was not what the model expected."""


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise OptionError(f"level={level!r} must lie between 0 and 1, such as 0.95.")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, offering the closest known name; or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def listing(names: Sequence[str], limit: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(count: int, noun: str) -> str:
    """'1 row' or '2,000 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
