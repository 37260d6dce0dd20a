"""Reading and extending a grid of penalties."""

from dataclasses import replace

import numpy as np

from parsimon.arrays import Floats
from parsimon.methods.penalized.engines import TIGHT_GAP, target_gap
from parsimon.path import Grid, Path

MOST_DECADES = 7


def lams_of(grid: Grid, mix: float | None) -> Floats:
    """The distinct penalties of one mix, largest first."""
    lams = grid["lam"][grid["l1_ratio"] == mix] if "l1_ratio" in grid else grid["lam"]
    return lams if len(grid) == 1 else np.unique(lams)[::-1].copy()


def extended(path: Path, best: int, spread: float) -> Grid | None:
    """The grid with smaller penalties added, if the best is the smallest and there is room.

    Columns whose units lie `spread` times apart need that much more room. The fit can then stand
    still for decades, with the best point short of the edge, while those in small units wait.
    """
    grid = path.grid
    mix = grid["l1_ratio"][best] if "l1_ratio" in grid else None
    lams = lams_of(grid, mix)
    last = np.flatnonzero(grid["lam"] == lams[-1])[0]
    waiting = spread > 100 and path.sizes[best] == path.sizes[last] < path.width
    if len(lams) == 1 or path.details.get("whole_range"):
        return None
    if grid["lam"][best] > lams[-1] and not waiting:
        return None
    # With the least squares refit in it, a relaxed path has nothing more to gain once all are in.
    if "gamma" in grid and path.sizes[best] == path.width:
        return None
    decades = round(float(np.log10(lams[0] / lams[-1])))
    room = MOST_DECADES + 3 * (mix == 0 or path.sizes[0] == path.width) - decades
    room += int(np.log10(spread))
    if room <= 0:
        return None
    count, reach = (40, 2) if decades == 2 else (30, min(room, 6))
    more = lams[-1] * 10 ** np.linspace(0, -reach, count + 1)[1:]
    if mix is None:
        return {"lam": np.append(lams, more)}
    mixes = np.append(grid["l1_ratio"], np.full(count, mix))
    return {"l1_ratio": mixes, "lam": np.append(grid["lam"], more)}


def within_precision(path: Path, deviation: Floats, unit: float) -> Path:
    """Cut an extended grid where coefficients grow too large for its solutions to be certified.

    Rounding them to double precision alone costs a duality gap of their squared sum times 1e-16.
    """
    totals = np.abs(path.values[:, 0]) @ deviation[path.support] / unit
    lams, beyond = path.grid["lam"], totals > 1300
    if "gamma" in path.grid:
        beyond &= path.grid["gamma"] == path.grid["gamma"].max()
    limit = min(lams[beyond].max(initial=-1.0), 0.999e-4 * lams[0])
    if (lams > limit).all():
        return path
    stop = int(np.argmax(lams <= limit))
    return replace(
        path,
        values=path.values[:stop],
        intercepts=path.intercepts[:stop],
        grid={name: values[:stop] for name, values in path.grid.items()},
        rss=path.rss[:stop],
        freedom=path.freedom[:stop],
        measures={name: values[:stop] for name, values in path.measures.items()},
        details={"whole_range": True},
    )


def remarks(path: Path, chosen: int | None) -> list[str]:
    """Notes on accuracy, and on a point `chosen` at the edge of the user's own grid."""
    notes, lams, gaps = [], path.grid["lam"], path.measures["gap"]
    if chosen is not None and 0 < lams[chosen] == lams.min() and len(np.unique(lams)) > 2:
        notes.append(
            "The chosen penalty is the smallest of those given, so a smaller one may be better. "
            "Leave lam unset for a grid that extends itself."
        )
    if gaps.max() > TIGHT_GAP and (loose := gaps > target_gap(path.sizes)).any():
        notes.append(
            f"Rounding or slow convergence left a relative duality gap of up to {gaps.max():.0e} "
            f"at lam={lams[loose].max():.3g} and below. See the gap column of the path's table."
        )
    return notes
