"""The options that commands share. None stands for "not given", so the library's defaults hold."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import typer

from parsimon.cli.declaring import option

METHODS = (
    *("ols", "forward", "backward", "stepwise", "best-subset"),
    *("ridge", "lasso", "elastic-net", "pcr", "pls"),
)
PLOT_KINDS = (
    *("cv", "trace", "criteria", "subsets", "variance", "coefficients", "profile", "path", "norm"),
    *("loadings", "importance", "scores", "outliers", "fitted", "residuals", "qq", "scale"),
    "leverage",
)
"""Repeated here so that help need not import Matplotlib."""

Text = str | None
Texts = list[str] | None
Whole = int | None
Real = float | None
Flag = bool | None

File = Annotated[
    str,
    typer.Argument(metavar="FILE", help="A CSV, Excel or Parquet file, or - for standard input."),
]
Target = Annotated[
    str,
    typer.Argument(
        metavar="TARGET",
        help="The column to predict from all others, or a formula such as 'log(y) ~ a + b:c'.",
    ),
]
MethodName = Annotated[
    str, option(f"{', '.join(METHODS)}. Default: lasso.", "NAME", "--method", "-m")
]
Scheduler = Annotated[
    Text, option("Read the files on the Dask cluster with this scheduler.", "ADDRESS")
]
Json = Annotated[bool, option("Print the result as JSON.", None, "--json")]
Plot = Annotated[Text, option("Draw the result, as .png, .svg or .pdf.", "FILE")]


@dataclass(frozen=True)
class Showing:
    heading: ClassVar[str] = "What to show"

    as_json: Json = False
    path: Annotated[bool, option("Every model of the path.", None, "--path")] = False
    trace: Annotated[bool, option("Stepwise: the table of each step.", None, "--trace")] = False
    test: Annotated[Text, option("The model's error on this other table.", "FILE")] = None
    kind: Annotated[
        Text,
        option(
            f"What --plot draws: {', '.join(PLOT_KINDS)}. Default: what explains the choice.",
            "KIND",
            "--kind",
            "--plot-kind",
        ),
    ] = None


@dataclass(frozen=True)
class Files:
    heading: ClassVar[str] = "Files to write"

    plot: Plot = None
    report: Annotated[Text, option("A self-contained HTML page.", "FILE")] = None
    save: Annotated[Text, option("The chosen model, for parsimon predict.", "FILE")] = None
    calibrate: Annotated[
        Flag,
        option(
            "Give a saved model prediction intervals, by cross-validating it if its fit did not. "
            "Default: yes, but not for a best subset of over 40 columns.",
            None,
            "--calibrate/--no-calibrate",
        ),
    ] = None

    @property
    def outputs(self) -> dict[str, Text]:
        return {"--plot": self.plot, "--report": self.report, "--save": self.save}


@dataclass(frozen=True)
class Inferring:
    heading: ClassVar[str] = "Inference after selection"

    infer: Annotated[bool, option("Add valid p-values and intervals.", None, "--infer")] = False
    infer_method: Annotated[
        Text, option("split the rows (default), or for the lasso conditional.", "WAY")
    ] = None
    share: Annotated[Real, option("The share of rows that select. Default: 0.5.", "X")] = None
    level: Annotated[Real, option("The intervals' level. Default: 0.95.", "X")] = None


@dataclass(frozen=True)
class Comparing:
    heading: ClassVar[str] = "Comparing"

    methods: Annotated[
        Texts, option("Such as lasso,pls. Default: all that suit the data.", "NAMES")
    ] = None
    repeats: Annotated[Whole, option("Repeat on new folds. Default: 1.", "N")] = None
    test: Annotated[Text, option("Judge on this other table, not on folds.", "FILE")] = None
    time_limit: Annotated[Real, option("For best subset, in all. Default: 10.", "SECONDS")] = None


@dataclass(frozen=True)
class Resampling:
    heading: ClassVar[str] = "Half-samples"

    pairs: Annotated[Whole, option("How often the rows are halved. Default: 50.", "N")] = None
    threshold: Annotated[
        Real, option("A stable term's frequency. Default: 0.6, or with few terms 0.75.", "X")
    ] = None
    false_selections: Annotated[
        Text,
        option(
            "Lasso: cap each selection so that at most this many stable terms are expected to be "
            "noise, or none for no cap. Default: 1, or BIC if the terms are few.",
            "X",
        ),
    ] = None


@dataclass(frozen=True)
class Predicting:
    heading: ClassVar[str] = "Predicting"

    output: Annotated[
        Text, option("Write to this CSV file. Default: print.", "FILE", "--output", "-o")
    ] = None
    carry: Annotated[
        Texts,
        option("Copy these columns, as written, to the output.", "COLUMNS", "--carry", "--id"),
    ] = None
    interval: Annotated[Real, option("Add limits at this level, such as 0.95.", "LEVEL")] = None
    kind: Annotated[
        Text, option("prediction (default), or for ols confidence: limits on the mean.", "KIND")
    ] = None
    weights: Annotated[Text, option("The new rows' precision, for the limits.", "COLUMN")] = None
    back_transform: Annotated[
        bool, option("From log(y) or sqrt(y) back to y.", None, "--back-transform")
    ] = False
    as_json: Json = False


@dataclass(frozen=True)
class Reading:
    """Named as the options of `read_table` are."""

    heading: ClassVar[str] = "Reading the file"

    sheet: Annotated[Text, option("A workbook's sheet, by name or number.", "NAME")] = None
    separator: Annotated[Text, option("One character, or tab.", "CHAR")] = None
    decimal: Annotated[Text, option("The decimal mark, which settles 1,234.", "MARK")] = None
    date_order: Annotated[Text, option("dmy, mdy or ymd: settles 03/04/2026.", "ORDER")] = None
    encoding: Annotated[Text, option("Such as cp1251.", "NAME")] = None
    header: Annotated[Whole, option("The line that has the column names.", "LINE")] = None
    na: Annotated[Texts, option("Another mark for a missing value, such as -999.", "MARK")] = None


@dataclass(frozen=True)
class Columns:
    heading: ClassVar[str] = "Columns (for several, repeat the option or write a,b,c)"

    drop: Annotated[Texts, option("Leave these out.", "COLUMNS")] = None
    text: Annotated[Texts, option("Read these as text, however they look.", "COLUMNS")] = None


@dataclass(frozen=True)
class Roles:
    heading: ClassVar[str] = "Columns that are not predictors"

    weights: Annotated[Text, option("Each row's precision weight.", "COLUMN")] = None
    groups: Annotated[Text, option("Rows of one group stay in one fold.", "COLUMN")] = None
    folds: Annotated[Text, option("Each row's fold, in place of --cv.", "COLUMN")] = None


@dataclass(frozen=True)
class Fitting:
    """What a comparison has in common with a single method."""

    heading: ClassVar[str] = "Fitting"

    family: Annotated[
        Text, option("gaussian (default), binomial for yes/no, or poisson for counts.", "NAME")
    ] = None
    missing: Annotated[
        Text, option("drop incomplete rows (default), impute, or raise an error.", "POLICY")
    ] = None
    cv: Annotated[
        Text,
        option(
            "A number of folds (10), a share of rows to validate on (0.25), loo, or time for "
            "rows in time order.",
            "FOLDS",
        ),
    ] = None
    random_state: Annotated[
        Whole, option("Seeds the folds. Default: 0.", "N", "--random-state", "--seed")
    ] = None
    n_jobs: Annotated[Whole, option("Threads. Default: every core.", "N")] = None


@dataclass(frozen=True)
class Choosing:
    heading: ClassVar[str] = "The model"

    select: Annotated[
        Text,
        option(
            "cv, 1se, loo, gcv, cp, aic, aicc, bic, bic_islr, ebic, adjr2, or for stepwise pvalue. "
            "Default: aic for stepwise, bic for best-subset, else cv.",
            "RULE",
        ),
    ] = None
    scoring: Annotated[
        Text,
        option("What folds measure: deviance (default), mse, mae, auc, misclassification.", "NAME"),
    ] = None
    keep: Annotated[
        Texts, option("Always in, and never penalized. Not for pcr and pls.", "TERMS")
    ] = None
    whole_terms: Annotated[
        Flag,
        option(
            "A factor's columns enter together. Default: for subsets, but not for lasso and "
            "elastic-net.",
            None,
            "--whole-terms/--no-whole-terms",
        ),
    ] = None
    standardize: Annotated[
        Flag,
        option(
            "Scale the columns, for penalties and components. Default: yes.",
            None,
            "--standardize/--no-standardize",
        ),
    ] = None
    fit_intercept: Annotated[
        Flag, option("Default: with an intercept.", None, "--fit-intercept/--no-intercept")
    ] = None


@dataclass(frozen=True)
class Subsets:
    heading: ClassVar[str] = "Subsets (forward, backward, stepwise, best-subset)"

    size: Annotated[Whole, option("Take the model with this many columns.", "N")] = None
    max_size: Annotated[Whole, option("Go no further than this many.", "N")] = None
    full_path: Annotated[
        Flag,
        option(
            "Find a model of every size. Default: yes for best subset, no for stepwise.",
            None,
            "--full-path/--no-full-path",
        ),
    ] = None
    direction: Annotated[Text, option("Stepwise: both, forward or backward.", "WAY")] = None
    start: Annotated[Texts, option("Stepwise: the first model.", "TERMS")] = None
    p_enter: Annotated[Real, option("With --select pvalue. Default: 0.05.", "P")] = None
    p_remove: Annotated[Real, option("With --select pvalue. Default: 0.1.", "P")] = None
    n_best: Annotated[Whole, option("Best subset: models of each size. Default: 1.", "N")] = None
    time_limit: Annotated[Real, option("Best subset: when to stop. Default: 60.", "SECONDS")] = None


@dataclass(frozen=True)
class Penalties:
    heading: ClassVar[str] = "Penalties (ridge, lasso, elastic-net)"

    lam: Annotated[Texts, option("The penalty, or several to choose among.", "NUMBERS")] = None
    bound: Annotated[Real, option("Limit the coefficients' norm instead.", "NUMBER")] = None
    l1_ratio: Annotated[
        Texts, option("Elastic net: the lasso's share (0.5), or several.", "NUMBERS")
    ] = None
    penalty_factor: Annotated[Texts, option("Scale a term's penalty.", "TERM=X")] = None
    lower: Annotated[Texts, option("A limit on one coefficient, or on all.", "[TERM=]X")] = None
    upper: Annotated[Texts, option("The same from above.", "[TERM=]X")] = None
    relax: Annotated[
        Flag, option("Blend the lasso with least squares on its terms.", None, "--relax")
    ] = None
    blend: Annotated[Texts, option("Relax, with these shares of the lasso.", "NUMBERS")] = None
    adaptive: Annotated[
        Flag, option("Penalize large first estimates less.", None, "--adaptive")
    ] = None
    adaptive_power: Annotated[Real, option("Adaptive, with a power other than 1.", "X")] = None
    term_groups: Annotated[
        Texts, option("A label for each term, in order; equal labels enter together.", "LABELS")
    ] = None


@dataclass(frozen=True)
class Components:
    heading: ClassVar[str] = "Components (pcr, pls)"

    n_components: Annotated[Whole, option("Take this many.", "N")] = None
    max_components: Annotated[Whole, option("Try no more than this many.", "N")] = None


METHOD_GROUPS = (Fitting, Choosing, Subsets, Penalties, Components)
"""Each field is the option of that name of some method."""
