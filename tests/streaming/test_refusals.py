"""What a stream cannot give is refused, and bad input is located."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from parsimon import OLS, Lasso, ParsimonError, Ridge, stability
from tests.streaming.tables import cut, numbers, untidy, write


@pytest.mark.parametrize(
    "model",
    [
        Ridge("y ~ .", select="loo"),
        Lasso("y ~ .", cv="time"),
        Lasso("y ~ .", cv=0.2),
        Lasso("y ~ .", cv=[0, 1] * 450),
        Lasso("y ~ .", scoring="mae"),
        Lasso("y ~ .", missing="impute"),
        Lasso("y ~ .", family="poisson"),
        OLS("y ~ poly(x0, 2)"),
        OLS("y ~ bs(x0, df=4)"),
    ],
)
def test_what_needs_rows_is_refused_before_a_pass(model):
    batches = iter(cut(numbers()))
    with pytest.raises(ParsimonError, match=r"streamed data.*read_table"):
        model.fit(batches)
    assert len(list(batches)) >= 5


def test_resampling_is_refused():
    with pytest.raises(ParsimonError, match="needs the rows"):
        stability(Lasso("y ~ ."), cut(numbers()))


def test_a_source_that_reads_once():
    with pytest.raises(ParsimonError, match=r"levels of 'kind'.*only once"):
        OLS("y ~ .").fit(iter(cut(untidy())))
    with pytest.raises(ParsimonError, match=r"groups.*only once"):
        Lasso("y ~ x0").fit(iter(cut(untidy())), groups="flag")
    assert Lasso("y ~ x0", random_state=None).fit(iter(cut(untidy()))).selected_ == ["x0"]
    spent = iter(cut(untidy()))
    with pytest.raises(ParsimonError, match="changed between two passes"):
        OLS("y ~ .").fit(lambda: spent)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.drop(columns="x1"), "columns differ.*'x1'"),
        (lambda frame: frame.assign(more=1.0), "columns differ.*'more'"),
        (lambda frame: frame.assign(x1="text"), "'x1' holds numbers in the first rows"),
        (lambda frame: frame.assign(x1=frame.x1.mask(frame.index == 404, np.inf)), "in row 5 "),
    ],
)
@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_mismatched_file_is_named(tmp_path, spoil, message, kind):
    first, second, third = cut(numbers(), (400, 600))
    with pytest.raises(ParsimonError, match=rf"part\.4\.{kind}: .*({message}|line 6)"):
        Lasso("y ~ .").fit(write(tmp_path, [first, spoil(second), third], kind))


@pytest.mark.parametrize(
    "spoil", [lambda b: b[:-50], lambda b: b"junk", lambda b: b[:4] + bytes(300) + b[304:]]
)
def test_a_corrupt_file_is_named(tmp_path, spoil):
    file = write(tmp_path, cut(numbers(), (400, 600))) / "part.8.parquet"
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(ParsimonError, match=r"part\.8\.parquet: "):
        Lasso("y ~ .").fit(tmp_path)


def test_rows_are_counted_from_the_start_of_the_stream():
    with pytest.raises(ParsimonError, match=r"'x1' has a missing value \(NaN\) in row 101 "):
        OLS("x0 ~ x1", missing="raise").fit(cut(untidy()))


def test_losing_most_rows_is_judged_on_the_whole():
    frame = numbers()
    frame.loc[:500, "x1"] = np.nan
    with pytest.raises(ParsimonError, match="lose 501 of 900"):
        OLS("y ~ .").fit(cut(frame))


def test_moments_too_large_are_refused_with_their_size():
    codes = np.arange(2000)
    frame = pd.DataFrame({"a": codes % 700, "b": codes % 701, "y": codes})
    with pytest.raises(ParsimonError, match=r"would need [\d,.]+ GB"):
        Lasso("y ~ factor(a):factor(b)").fit([frame])


def test_near_dependence_is_noted():
    frame = numbers()
    frame["twin"] = frame.x0 + 1e-5 * frame.x1**2
    assert "fewer than 8 correct digits" in " ".join(OLS("y ~ .").fit(cut(frame)).notes_)


def test_memory_does_not_grow_with_the_rows():
    frame, peaks = numbers(50_000), []
    for count in (1, 6, 40):
        tracemalloc.start()
        Ridge("y ~ .").fit(frame.copy() for _ in range(count))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
