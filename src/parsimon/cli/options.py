"""The options that commands share. None stands for "not given", so the library's defaults hold."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import typer

from parsimon.cli.declaring import option

METHODS = (
    *("ols", "forward", "backward", "stepwise", "best-subset"),
    *("ridge", "lasso", "elastic-net", "pcr", "pls"),
)

Text, Texts, Whole, Real, Flag = str | None, list[str] | None, int | None, float | None, bool | None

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
Json = Annotated[bool, option("Print the result as JSON.", None, "--json")]
Test = Annotated[Text, option("Measure the error on this other table too.", "FILE")]
Plot = Annotated[Text, option("Draw the result, as .png, .svg or .pdf.", "FILE")]
Report = Annotated[Text, option("Write a self-contained HTML page.", "FILE")]
Save = Annotated[Text, option("Write the model, for parsimon predict.", "FILE")]
Calibrate = Annotated[
    Flag,
    option(
        "Cross-validate the whole procedure, so that a model chosen without cross-validation "
        "has prediction intervals. Default: with --save, unless the search is long.",
        None,
        "--calibrate/--no-calibrate",
    ),
]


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
    fit_intercept: Annotated[
        Flag, option("Default: with one.", None, "--fit-intercept/--no-intercept")
    ] = None
    random_state: Annotated[
        Whole, option("Seeds the folds. Default: 0.", "N", "--random-state", "--seed")
    ] = None
    n_jobs: Annotated[Whole, option("Threads. Default: every core.", "N")] = None


@dataclass(frozen=True)
class Choosing:
    heading: ClassVar[str] = "Choosing (all but ols)"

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


@dataclass(frozen=True)
class Subsets:
    heading: ClassVar[str] = "Subsets (forward, backward, stepwise, best-subset)"

    size: Annotated[Whole, option("Take the model with this many columns.", "N")] = None
    max_size: Annotated[Whole, option("Go no further than this many.", "N")] = None
    full_path: Annotated[
        Flag,
        option(
            "Find a model of every size. Default: for best-subset.",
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
