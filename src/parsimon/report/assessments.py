"""The accounts of a comparison, a stability analysis and inference after selection."""

from parsimon.assess.results import Comparison, Inference, Stability
from parsimon.errors import listing
from parsimon.report.account import Summary
from parsimon.report.summary import coefficient_table


def summarize_comparison(result: Comparison) -> Summary:
    return Summary(result.formula, [("Verdict", result.verdict)], [], result.notes)


def summarize_stability(result: Stability) -> Summary:
    return Summary(result.formula, [("Stable", listing(result.stable))], [], result.notes)


def summarize_inference(result: Inference) -> Summary:
    return Summary(result.formula, [], [coefficient_table(result.table)], result.notes)
