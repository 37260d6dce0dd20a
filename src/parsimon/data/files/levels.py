"""One spelling for each level of a factor."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

from parsimon.data.files.marks import tidy

_FEW_LEVELS = 20


def merged_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each rarer spelling of a level to its most frequent one."""
    if len(counts) > _FEW_LEVELS and 2 * len(counts) > sum(counts.values()):
        return {}  # Identifiers, where aB3 and Ab3 are different things.
    merged: dict[str, str] = {}
    for spellings in alike_spellings(counts):
        best = max(spellings, key=lambda spelling: (counts[spelling], _neatness(spelling)))
        merged |= {spelling: best for spelling in spellings if spelling != best}
    return merged


def alike_spellings(levels: Iterable[str]) -> list[list[str]]:
    """The groups of levels that differ only in letter case, spaces or a final full stop."""
    groups = defaultdict(list)
    for spelling in levels:
        groups[_key(tidy(spelling))].append(spelling)
    if len(groups) == 1 and len(next(iter(groups))) <= 2:
        return []  # Letter case is all that the column says, as in the genotypes AA, Aa and aa.
    return [spellings for spellings in groups.values() if len(spellings) > 1]


def known_spellings(found: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map spellings to the known levels that they stand for."""
    exact = {tidy(level): level for level in known}
    by_key = defaultdict(list)
    for spelling, level in exact.items():
        by_key[_key(spelling)].append(level)
    matches = {text: [exact[text]] if text in exact else by_key[_key(text)] for text in found}
    return {text: levels[0] for text, levels in matches.items() if len(levels) == 1}


def _key(spelling: str) -> str:
    return unicodedata.normalize("NFKC", spelling).casefold().removesuffix(".")


def _neatness(spelling: str) -> tuple[bool, bool, bool, str]:
    """Breaks ties, so that the choice does not depend on the order of the rows."""
    is_mixed_case = not (spelling.isupper() or spelling.islower())
    return unicodedata.is_normalized("NFKC", spelling), spelling[-1] != ".", is_mixed_case, spelling
