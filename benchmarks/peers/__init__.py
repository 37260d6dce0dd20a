"""The contenders, each with one adapter file in this folder.

An adapter has a function for each task that it can do. The function takes the case's data and
returns its settings (calls to time, the likeliest to win first) and a reader, which turns what a
call returned into arrays for the checker. Only the calls are timed.
"""

from dataclasses import dataclass

OURS = "parsimon"


@dataclass(frozen=True)
class Peer:
    adapter: str
    threads: bool = False
    """Whether one fit can use several threads, its own or those of BLAS."""
    parallel_folds: bool = False
    variable: str | None = None
    """The environment variable that can name its interpreter."""


RSCRIPT = "PARSIMON_RSCRIPT"

PEERS = {
    OURS: Peer("ours.py", threads=True),
    "scikit-learn": Peer("scikit_learn.py", threads=True, parallel_folds=True),
    "celer": Peer("celer.py", threads=True, parallel_folds=True),
    "adelie": Peer(
        "adelie.py", threads=True, parallel_folds=True, variable="PARSIMON_ADELIE_PYTHON"
    ),
    "abess": Peer("abess.py", threads=True),
    "ikpls": Peer("ikpls.py", threads=True, parallel_folds=True),
    "NumPy": Peer("plain_numpy.py", threads=True),
    "pyarrow": Peer("arrow.py", threads=True),
    "glmnet": Peer("glmnet.R", parallel_folds=True, variable=RSCRIPT),
    "leaps": Peer("leaps.R", variable=RSCRIPT),
    "lmSubsets": Peer("lmsubsets.R", variable=RSCRIPT),
    "step": Peer("step.R", variable=RSCRIPT),
    "pls": Peer("pls.R", threads=True, parallel_folds=True, variable=RSCRIPT),
    "R packages": Peer("nested.R", parallel_folds=True, variable=RSCRIPT),
}
