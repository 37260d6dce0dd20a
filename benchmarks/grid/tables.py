"""Every matrix: its rows, its columns, and what each cell is held against."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from benchmarks import workloads
from benchmarks.grid.cell import Call, Cell, Matrix, Rule
from benchmarks.grid.operations import OURS, SCIKIT_LEARN
from benchmarks.grid.samples import ARRAYS, COMMAND, FORMS, SOURCES, Source, simulated
from benchmarks.workers import CORES
from benchmarks.workloads import Shape

NO_SLOWER = Rule(lambda peer: peer)
FAR_FROM_FLOOR = Rule(lambda floor: max(50 * floor, 0.05))
NEAR_FLOOR = Rule(lambda floor: max(3 * floor, floor + 0.003))
ONE_ROW = Rule(lambda _: 100e-6)
LIKE_AN_ARRAY = Rule(lambda array: max(1.3 * array, array + 0.003))
WITH_START_UP = Rule(lambda array: 1.3 * array + 2)
TWO_CORES = Rule(lambda one_core: one_core / 1.6, "speed-up {}x", inverted=True)

BESIDE = {
    "OLS": "LinearRegression",
    "GLM": "LogisticRegression",
    "ridge, leave-one-out": "RidgeCV",
    "lasso": "LassoCV",
    "elastic net": "ElasticNetCV",
    "predict": "X @ coef",
    "predict one row": "row @ coef",
    "plot": "a bare plot",
}
NOT_APPLICABLE = {("OLS", "wide"), ("backward", "wide"), ("GLM", "wide"), ("GLM", "square")}


def _call(operation: str, data: str, form: str) -> Call | None:
    return None if (operation, data) in NOT_APPLICABLE else Call(operation, SOURCES[data], form)


def _rule(operation: str, form: str, otherwise: Rule) -> Rule:
    return ONE_ROW if operation == "predict one row" and form in ARRAYS else otherwise


def _operations() -> Iterator[Cell]:
    for data, source in SOURCES.items():
        yield Cell(f"X'X / {data}", ("X'X", ""), data, Call("X'X", source, source.form))
        for operation in OURS:
            other = BESIDE.get(operation, "X'X")
            floor = FAR_FROM_FLOOR if other == "X'X" else NEAR_FLOOR
            yield Cell(
                f"{operation} / {data}",
                (operation, other),
                data,
                _call(operation, data, source.form),
                Call(other, source, source.form),
                _rule(operation, source.form, NO_SLOWER if other in SCIKIT_LEARN else floor),
            )


def _interfaces() -> Iterator[Cell]:
    operations = ("OLS", "lasso", "PLS", "predict", "predict one row")
    for data, form, operation in product(
        ("tiny", "tall", "wide", "factor-heavy"), FORMS, operations
    ):
        yield Cell(
            f"{operation} / {data} / {form}",
            (data, operation),
            form,
            _call(operation, data, form),
            _call(operation, data, "C array"),
            _rule(operation, form, WITH_START_UP if form == COMMAND else LIKE_AN_ARRAY),
        )


def _cores() -> Iterator[Cell]:
    for operation, source in (
        ("lasso", simulated(Shape(150_000, 150, 20, rho=0.3))),
        ("lasso", simulated(Shape(300, 12_000, 15, rho=0.3))),
        ("lasso", simulated(Shape(1_000, 800, 40, rho=0.3))),
        ("lasso, binomial", simulated(Shape(10_000, 60, 12, rho=0.3))),
        ("PLS", simulated(Shape(3_000, 800, 40, rho=0.3))),
        ("stepwise, CV", simulated(Shape(3_000, 300, 30, rho=0.3))),
        ("best subset", Source("diabetes, 58 columns", partial(workloads.diabetes, 58))),
    ):
        row, one = (operation, source.description), Call(operation, source, threads=1)
        two = replace(one, threads=2) if CORES > 1 else None
        yield Cell(" / ".join([*row, "one core"]), row, "One core", one)
        yield Cell(" / ".join([*row, "two cores"]), row, "Two cores", two, one, TWO_CORES)


# By how much each order of cost grows at ten times n, and at ten times p.
GROWTH = {"n p²": (10, 100), "n² p": (100, 10), "n + p²": (10, 100), "n p": (10, 10)}
MAIN = ("stepwise", "ridge", "lasso", "PCR", "PLS")
GROWING = (  # The shape, its methods, and the orders of their time and memory.
    (Shape(50_000, 40, 10, rho=0.3), ("OLS", *MAIN), "n p²", "n + p²"),
    (Shape(4_000, 15, 5, rho=0.3), ("lasso, binomial",), "n p²", "n p"),
    (Shape(60, 2_000, 5, rho=0.3), MAIN, "n² p", "n p"),
)


def _growth(memory: bool) -> Iterator[Cell]:
    quantity = "memory" if memory else "time"
    for shape, operations, *orders in GROWING:
        base, order = simulated(shape), orders[memory]
        size = f"{shape.n:,} x {shape.p:,}"
        columns = {"base": (base, None)}
        for axis, factor in zip("np", GROWTH[order], strict=True):
            larger = simulated(replace(shape, **{axis: 10 * getattr(shape, axis)}))
            rule = Rule(lambda base, k=factor: 1.5 * k * base, f"{{}} times; predicted {factor}")
            columns[f"10 {axis}"] = larger, rule
        for (column, (source, rule)), operation in product(columns.items(), operations):
            yield Cell(
                f"{operation} / {size} / {quantity} at {column}",
                (size, operation, order),
                column,
                Call(operation, source),
                rule and Call(operation, base),
                rule,
                memory,
            )


_DATA = "\n".join(f"| {name} | {s.description} | {s.form} |" for name, s in SOURCES.items())

MATRICES = {
    "grid": [
        Matrix(
            "Every operation",
            "Each cell is beside the scikit-learn call that does the same job, or else beside a "
            "floor. X'X is one `X.T @ X` or `X @ X.T`, whichever is smaller. Both get the encoded "
            "matrix free of charge. **Bold** marks a cell that is slower than scikit-learn; over "
            "50 times X'X and over 50 ms; over 3 times another floor and 3 ms above it; or over "
            "0.1 ms for one row of an array.\n\n"
            f"| Data | Shape | Given as |\n| --- | --- | --- |\n{_DATA}\n\n"
            "Options are the defaults, so penalties and components are tuned by 10-fold CV. Best "
            "subset has `max_size=3` above 64 columns and `max_size=2` above 200; in `compare` it "
            "has `time_limit=1`. `whole_terms` groups an array's columns in fours, the limit is "
            "`lower=0`, and the bound is the standard deviation of y. Binomial, Poisson and extra "
            "responses are drawn around y, for the real data too. The rows from `stability` down "
            "use the lasso; a plot is rendered as PNG. n/a: there are more columns than rows, or "
            "the classes are separable.",
            ("Operation", "Beside"),
            list(_operations()),
        ),
        Matrix(
            "Every interface",
            "Each cell is beside the same call on a C array, in which factors are already dummies. "
            "**Bold** marks a missed target: at most 1.3 times the array's time, or 3 ms more if "
            "that is larger; 0.1 ms for one row of an array. The command line is a whole process "
            "that reads a CSV file, and is allowed 2 s more.",
            ("Data", "Operation"),
            list(_interfaces()),
        ),
    ],
    "scaling": [
        Matrix(
            "Two cores",
            "10-fold CV, and best subset's search, with `n_jobs` and BLAS held to one thread and "
            "to two. **Bold** marks a gain below the target of 1.6x.",
            ("Operation", "Data"),
            list(_cores()),
        ),
        Matrix(
            "Time at ten times the size",
            "Default fits with ten times the rows, and with ten times the columns. The prediction "
            "is the growth of the algorithm's leading term; fixed costs keep a small base below "
            "it. **Bold** marks growth of over 1.5 times the prediction.",
            ("n x p", "Operation", "Order"),
            list(_growth(memory=False)),
        ),
        Matrix(
            "Memory at ten times the size",
            "The peak that the same fits allocate beyond their input, by `tracemalloc`, which does "
            "not see the workspace of BLAS and LAPACK. **Bold** is as for time.",
            ("n x p", "Operation", "Order"),
            list(_growth(memory=True)),
        ),
    ],
}
CELLS = {cell.name: cell for group in MATRICES.values() for m in group for cell in m.cells}
