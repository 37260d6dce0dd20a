"""Every benchmark: its workload, its peers and its target."""

from functools import partial
from typing import Any

from benchmarks import checks, workloads
from benchmarks.case import Case, Suite
from benchmarks.workloads import Shape, penalized, simulated, up_to

SMALL = Shape(263, 19, 6, rho=0.9)
TALL = Shape(100_000, 200, 20)
LARGE = Shape(5_000, 1_000, 50)
CORRELATED = Shape(1_000, 500, 30, rho=0.9, equal=True)
WIDE = Shape(500, 20_000, 20)
WIDE_CORRELATED = Shape(200, 20_000, 20, rho=0.6, equal=True)
SIX_SHAPES = (SMALL, TALL, LARGE, CORRELATED, WIDE, WIDE_CORRELATED)
TALLEST = Shape(200_000, 300, 20)

EXACT = {"gap": 1e-9}
FIT_HITTERS = "fit examples/data/hitters.csv Salary --method lasso"
ALL_BUT_BEST_SUBSET = "null ols forward ridge lasso relaxed-lasso elastic-net pcr pls"


def _elastic_net(task: str, l1_ratio: float, shapes: tuple[Shape, ...] = SIX_SHAPES) -> list[Case]:
    cases = []
    for shape in shapes:
        peers = ("glmnet", "adelie", "celer", "scikit-learn")
        if shape.n > shape.p:
            peers = ("scikit-learn", "adelie", "glmnet", *["celer"] * (task == "path"))
        make = partial(penalized, shape, l1_ratio=l1_ratio, cv=task == "cv")
        cases.append(Case(str(shape), task, make, checks.duality_gap, peers, {"ratio": 2} | EXACT))
    return cases


def _ridge() -> list[Case]:
    return [
        Case(
            f"{shape}, against {peer}",
            "ridge",
            partial(workloads.ridge, shape),
            checks.leave_one_out,
            (peer,),
            {"ratio": ratio},
            limit=5,
        )
        for shape in (TALL, LARGE, WIDE)
        for peer, ratio in (("scikit-learn", 3), ("NumPy", 1))
    ]


def _subsets() -> list[Case]:
    case = partial(Case, task="subsets", checker=checks.rss_by_size)
    small = Shape(1_000, 40, 10, signal_to_noise=1)
    shapes = (
        Shape(1_000, 50, 12, signal_to_noise=1),
        Shape(200, 50, 10, rho=0.8, equal=True, signal_to_noise=0.5),
        Shape(1_000, 60, 15, signal_to_noise=1),
    )
    makers = {str(shape): partial(simulated, shape) for shape in shapes}
    makers["diabetes, 48 columns"] = partial(workloads.diabetes, 48)
    targets = {"ratio": 10, "share no worse": 1}
    return [
        case(str(small), make=partial(simulated, small), peers=("lmSubsets", "leaps"), patience=20),
        *(case(n, make=make, peers=("lmSubsets",), targets=targets) for n, make in makers.items()),
    ]


def _against_step(shape: Shape, ratio: float, family: str = "gaussian") -> list[Case]:
    return [
        Case(
            f"{family} stepwise, {direction}, {shape}",
            "stepwise",
            partial(simulated, shape, direction=direction, family=family),
            checks.final_model,
            ("step",),
            {"ratio": ratio},
            limit=12,
        )
        for direction in ("backward", "both")
    ]


def _against_leaps(shape: Shape) -> list[Case]:
    return [
        Case(
            f"every size, {direction}, {shape}",
            "stepwise_path",
            partial(simulated, shape, direction=direction),
            checks.rss_by_size,
            ("leaps",),
            {"ratio": 5, "share no worse": 1},
        )
        for direction in ("forward", "backward")
    ]


def _components() -> list[Case]:
    return [
        Case(
            f"{method}, {shape}",
            "components",
            partial(up_to, 30, shape, method=method, cv=True),
            checks.component_error,
            (peer,),
            {"ratio": ratio},
            limit=8,
        )
        for shape in (TALL, Shape(2_000, 1_000, 50), Shape(200, 5_000, 20))
        for method, peer, ratio in (("PLS", "ikpls", 2), ("PCR", "pls", 5))
    ]


def _memory() -> list[Case]:
    return [
        Case(
            f"lasso {label}, {shape}",
            task,
            partial(penalized, shape, cv=task == "cv"),
            checks.duality_gap,
            targets={"copies": copies},
            memory=True,
        )
        for shape, copies in ((TALL, 0.25), (WIDE, 1))
        for task, label in (("path", "path"), ("cv", "with CV"))
    ]


def _sparse() -> list[Case]:
    case = partial(Case, task="sparse_path", checker=checks.duality_gap)
    usual, huge = Shape(10_000, 50_000, 100, filled=2e-3), Shape(10**5, 10**6, 1_000, filled=1e-4)
    return [
        case(
            str(usual),
            make=partial(penalized, usual),
            peers=("scikit-learn", "glmnet", "celer", "adelie"),
            targets={"ratio": 2, "gap": 1e-6},
            required_gap=1e-5,
        ),
        case(str(huge), make=partial(penalized, huge), targets={"gigabytes": 2}, memory=True),
    ]


def _paths(label: str, task: str, peer: str, gap: float, **options: Any) -> list[Case]:
    return [
        Case(
            f"{label}, {shape}",
            task,
            partial(penalized, shape, **options),
            checks.duality_gap,
            (peer,),
            {"ratio": 2, "gap": gap},
        )
        for shape in (Shape(263, 20, 6, rho=0.9), TALL, WIDE)
    ]


def _reported(name: str, task: str, make: Any, *peers: str, **options: Any) -> Case:
    options.setdefault("one_thread", bool(peers))
    return Case(name, task, make, checks.as_reported, peers, **options)


def _tall() -> list[Case]:
    make = partial(simulated, TALLEST, cv=True)
    return [
        _reported(method, "fit", partial(make, method=method), "NumPy", targets={"cost": 3})
        for method in ("Stepwise", "Ridge", "Lasso", "PCR", "PLS")
    ]


def _compare() -> list[Case]:
    tall = partial(simulated, TALL, cv=True, methods=ALL_BUT_BEST_SUBSET)
    return [
        _reported("Hitters", "compare", workloads.hitters, "R packages", targets={"ratio": 10}),
        _reported(f"{TALL}, no best subset", "compare", tall, "NumPy", targets={"cost": 40}),
    ]


def _command() -> list[Case]:
    def case(name: str, arguments: str, seconds: float, first: bool = False) -> Case:
        make = partial(workloads.command, arguments, empty_cache=first)
        return _reported(name, "command", make, targets={"seconds": seconds}, once=first)

    return [
        case("`parsimon --help`", "--help", 0.3),
        case("`parsimon fit`, lasso on Hitters", FIT_HITTERS, 2),
        case("the same, compiling first", FIT_HITTERS, 12, first=True),
        _reported(
            "`read_table`, 1 GB of CSV",
            "read_csv",
            workloads.large_csv,
            "pyarrow",
            targets={"cost": 1.5},
            one_thread=False,
        ),
    ]


def _streams() -> list[Case]:
    return [
        _reported(
            f"{files // 2} million rows",
            "stream",
            partial(workloads.parquet_folder, files),
            "pyarrow",
            targets={"gigabytes": 1} | ({"cost": 2} if files == 40 else {}),
            one_thread=False,
            limit=60,
        )
        for files in (4, 40)
    ]


_AMES = _reported("Ames, imputed", "stepwise_table", workloads.ames, targets={"seconds": 1})
_DIABETES = Case(
    "442 x 64",
    "subsets",
    partial(workloads.diabetes, 64),
    checks.rss_by_size,
    targets={"sizes proven": 64},
    one_thread=False,
    once=True,
)
_HEURISTIC = Case(
    str(WIDE),
    "heuristic",
    partial(up_to, 60, WIDE),
    checks.rss_by_size,
    ("abess",),
    {"ratio": 1, "share no worse": 0.95},
)

SUITES = {
    "lasso": Suite(
        "Lasso path",
        "100 penalties, down to 1e-4 of the largest (1e-2 when p > n).",
        _elastic_net("path", 1),
        mean_target=4,
    ),
    "elastic-net": Suite(
        "Elastic-net path",
        "The same with `l1_ratio=0.5`, mapped to each peer's form of the penalty.",
        _elastic_net("path", 0.5),
        mean_target=4,
    ),
    "lasso-cv": Suite(
        "Lasso with 10-fold CV",
        "The gap is that of the chosen model. `ElasticNetCV` is standardized once, the others in "
        "each fold. adelie and celer run in a loop over the folds; celer only on wide data.",
        _elastic_net("cv", 1),
        mean_target=6,
    ),
    "elastic-net-cv": Suite(
        "Elastic net with 10-fold CV",
        "The same with `l1_ratio=0.5`, on three of the shapes.",
        _elastic_net("cv", 0.5, (SMALL, LARGE, WIDE_CORRELATED)),
        mean_target=6,
    ),
    "ridge": Suite(
        "Ridge with leave-one-out",
        "100 penalties, against `RidgeCV` and against plain NumPy on one eigendecomposition.",
        _ridge(),
    ),
    "subsets": Suite(
        "Exact best subset",
        "The best model of every size. leaps runs only on the case that it can finish.",
        _subsets(),
        mean_target=20,
    ),
    "diabetes64": Suite(
        "All 64 diabetes columns",
        "How many sizes best subset proves within its default 60 seconds.",
        [_DIABETES],
    ),
    "stepwise": Suite(
        "Stepwise",
        "By AIC against R's `step`, and to every size against leaps. The Ames housing table "
        "(2,930 x 82, with factors) is not distributed with the project.",
        _against_step(Shape(5_000, 100, 20), 300)
        + _against_leaps(Shape(10_000, 500, 50))
        + [_AMES] * workloads.AMES.exists(),
    ),
    "heuristic": Suite("Heuristic subsets", "Sizes 1 to 60, with p > n.", [_HEURISTIC]),
    "components": Suite(
        "PLS and PCR with 10-fold CV",
        "30 components, against the fastest NumPy variant of ikpls and against R's `pcr`.",
        _components(),
    ),
    "tall": Suite(
        "Tall data",
        f"Each method with 10-fold CV on {TALLEST}, against the time of one `X.T @ X`.",
        _tall(),
    ),
    "memory": Suite(
        "Memory",
        "Peak resident memory beyond the input, in a fresh process warmed up on a tiny input.",
        _memory(),
    ),
    "compare": Suite(
        "Comparing all methods",
        "Ten outer folds, with the other nine as inner folds: against the same loop over leaps, "
        "glmnet and pls, each with its default grid, and against one `X.T @ X`.",
        _compare(),
    ),
    "sparse": Suite(
        "Sparse lasso path",
        "Each peer runs at the loosest of a ladder of tolerances that reaches a gap of 1e-5. "
        "The memory figure is the whole process's.",
        _sparse(),
    ),
    "group": Suite(
        "Group lasso path",
        "Groups of five columns. adelie's time includes making each group orthonormal.",
        _paths("groups of 5", "group_path", "adelie", 1e-9, group_size=5),
    ),
    "glm": Suite(
        "Logistic and Poisson models",
        "Lasso paths against glmnet, and stepwise by AIC against R's `step`.",
        _paths("binomial path", "path", "glmnet", 1e-7, family="binomial")
        + _paths("Poisson path", "path", "glmnet", 1e-7, family="poisson")
        + _against_step(Shape(5_000, 50, 10), 30, "binomial"),
    ),
    "stream": Suite(
        "Streamed comparison",
        "`parsimon compare` as a process, on a folder of Parquet files with 50 predictors, against "
        "reading them and forming X'X in a running one. The files are links to one, in memory.",
        _streams(),
    ),
    "command": Suite("Command line and files", "A command is timed as a process.", _command()),
}
