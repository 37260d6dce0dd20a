"""Text on plots. Users' names are drawn as they are written, and never as mathematics."""

import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from parsimon.arrays import Floats
from parsimon.report.plots.canvas import FONT_SIZE, GREY, room
from parsimon.report.text import printable

LINE = 1.25 * FONT_SIZE
LETTER = 0.58 * FONT_SIZE
"""The height of a line and the width of an average letter, in points."""


def write(artist: Text, text: str, size: float = FONT_SIZE) -> Text:
    """Set text literally. Users' names come by way of `shortened` or `describe`."""
    artist.set(text=text, **_literal(text, size))
    return artist


def _drawable(text: str) -> str:
    """A letter that no installed font has is spelled as its code: boxes would all look alike."""
    return "".join(
        c if c.isascii() or _family_with(c) else c.encode("unicode_escape").decode() for c in text
    )


def _literal(text: str, size: float = FONT_SIZE) -> dict[str, Any]:
    """Text properties that turn mathematics off, and bring in the fonts that the letters need."""
    needed = filter(None, (_family_with(letter) for letter in text if not letter.isascii()))
    families = list(dict.fromkeys([*rcParams["font.family"], *needed]))
    return {"fontfamily": families, "fontsize": size, "parse_math": False, "usetex": False}


@cache
def _family_with(letter: str) -> str | None:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != "DejaVu Sans")
    for font in fonts:
        # The Last Resort font claims every letter, and draws a box for each.
        regular = font.style == "normal" and font.weight == 400 and "Last" not in font.name
        if regular and font_manager.get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return None


def shortened(name: str, letters: int) -> str:
    """Cut from the middle: the levels of a factor differ only at the end."""
    name = _drawable(printable(name))
    if len(name) <= letters:
        return name
    return f"{name[: letters // 2 - 1]}\N{HORIZONTAL ELLIPSIS}{name[-(letters // 2) :]}"


def short_names(ax: Axes, names: Sequence[str], share: float = 0.42) -> list[str]:
    """Names that take at most a `share` of the axes' width."""
    letters = max(int(share * room(ax)[0] / LETTER), 10)
    cut = [shortened(name, letters) for name in names]
    return [
        _told_apart(name, [n for n, c in zip(names, cut, strict=True) if c == short], letters)
        for name, short in zip(names, cut, strict=True)
    ]


def _told_apart(name: str, alike: list[str], letters: int) -> str:
    """Names that would be cut to the same text keep the part where they begin to differ."""
    places = enumerate(zip(*alike, strict=False))
    shared = next((place for place, found in places if len(set(found)) > 1), 0)
    if shared > 6:
        name = f"{name[:2]}\N{HORIZONTAL ELLIPSIS}{name[shared - 1 :]}"
    return shortened(name, letters)


def describe(ax: Axes, title: str, x: str = "", y: str = "") -> None:
    width, height = room(ax)
    write(ax.xaxis.label, _wrapped(x, 0.8 * width))
    write(ax.yaxis.label, _wrapped(y, height))
    heading = _wrapped(title, 0.8 * width)
    if "\n" in heading:  # The method, then what is shown of it.
        heading = "\n".join(_wrapped(part, 0.8 * width) for part in title.split(": ", 1))
    write(ax.set_title(""), heading, FONT_SIZE + 1.5)


def _wrapped(text: str, points: float) -> str:
    letters = max(int(points / LETTER), 16)
    return textwrap.fill(_drawable(printable(text)), letters, max_lines=3, placeholder=" ...")


def rows_that_fit(ax: Axes) -> int:
    return max(int(room(ax)[1] / LINE), 3)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label rows 0, 1, ... from the top down. A few rows stay together, and are not spread thin."""
    shown = short_names(ax, names)
    ax.set_yticks(range(len(names)), shown, **_literal("".join(shown)))
    spare = max(6 - len(names), 0) / 2
    ax.set_ylim(len(names) - 0.4 + spare, -0.6 - spare)
    ax.tick_params(axis="y", length=0)


def name_columns(ax: Axes, names: Sequence[str]) -> None:
    """Label a few of the positions 0, 1, ... along the x axis, evenly spaced."""
    letters = min(max(map(len, names)), 12)
    count = min(max(int(0.7 * room(ax)[0] / (LETTER * (letters + 2))), 2), 7, len(names))
    places = np.linspace(0, len(names) - 1, count).round().astype(int)
    shown = [shortened(names[place], 12) for place in places]
    ax.set_xticks(places, shown, **_literal("".join(shown)))


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[str] = ()) -> None:
    """A key under the axes, where it hides nothing. Names default to the handles' labels."""
    names = short_names(ax, names or [handle.get_label() for handle in handles], 0.9)
    if not names:
        return
    columns = max(n for n in range(1, len(names) + 1) if n == 1 or _fits(ax, names, n))
    drop = 24 + LINE * (1 + ax.get_xlabel().count("\n"))
    below = ax.transAxes + ScaledTranslation(0, -drop / 72, ax.figure.dpi_scale_trans)
    # Matplotlib drops labels that start with an underscore, so names are written afterwards.
    key = ax.legend(
        handles,
        ["-"] * len(names),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        frameon=False,
        fontsize=FONT_SIZE,
        borderaxespad=0,
        columnspacing=1.2,
        handlelength=1.6,
        handletextpad=0.5,
    )
    for artist, name in zip(key.get_texts(), names, strict=True):
        write(artist, name)


def _fits(ax: Axes, names: Sequence[str], columns: int) -> bool:
    lengths = np.array_split([len(name) for name in names], columns)
    return sum(LETTER * part.max() + 30 for part in lengths) <= 1.08 * room(ax)[0]


def label_ends(
    ax: Axes, x: float, ends: Floats, names: Sequence[str], colours: Sequence[str]
) -> None:
    """Name lines in the right margin, each joined to its end and clear of the others."""
    low, high = ax.get_ylim()
    heights = spread((ends - low) / (high - low), LINE / (0.8 * room(ax)[1]))
    shown = short_names(ax, names, 0.33)
    for end, height, name, colour in zip(ends, heights, shown, colours, strict=True):
        leader = {"arrowstyle": "-", "color": colour, "lw": 0.7, "relpos": (0, 0.5), "shrinkB": 1}
        note = ax.annotate(
            "",
            (x, end),
            (1.05, height),
            textcoords="axes fraction",
            va="center",
            arrowprops=leader | {"patchA": None},
            annotation_clip=False,
        )
        write(note, name)


def spread(wanted: Floats, gap: float) -> Floats:
    """The nearest places from 0 to 1, in the same order, that are at least `gap` apart."""
    from scipy.optimize import isotonic_regression

    order, steps = np.argsort(wanted, kind="stable"), gap * np.arange(len(wanted))
    level = isotonic_regression(wanted[order] - steps).x  # With the gaps taken out.
    places = np.empty(len(wanted))
    places[order] = np.clip(level, 0, 1 - steps.max(initial=0)) + steps
    return places


def remark(ax: Axes, text: str) -> None:
    """Say why there is nothing to draw."""
    note = ax.text(0.5, 0.6, "", transform=ax.transAxes, ha="center", color=GREY)
    write(note, _wrapped(text, 0.7 * room(ax)[0]))
