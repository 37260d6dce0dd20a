"""`parsimon predict`: a row of output for each row of input, in bounded memory."""

import io
import sys
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from parsimon.arrays import Floats, Mask
from parsimon.cli.messages import explained, tell
from parsimon.cli.options import Predicting
from parsimon.cli.spreadsheet import Block, write_csv, write_json
from parsimon.cli.values import names
from parsimon.data.columns import level_label
from parsimon.data.files import read_batches
from parsimon.data.files.reader import take_notes
from parsimon.data.files.source import local_file
from parsimon.errors import OptionError, ParsimonWarning, counted
from parsimon.model import Model
from parsimon.outputs import replacing
from parsimon.run import Progress
from parsimon.storage import load_model
from parsimon.streaming.batches import Batch
from parsimon.streaming.needs import reading_for, used_columns

_MOST_WARNINGS = 10


def predict(saved: str, file: str, asked: Predicting, reader: dict[str, Any]) -> None:
    model = load_model(saved)
    _check(model, asked)
    predictor, write = _Predictor(model, asked), write_json if asked.as_json else write_csv
    with closing(_batches(file, model, asked, reader)) as batches:
        blocks = predictor.blocks(batches)
        if asked.output is None:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", newline="")
            write(blocks, sys.stdout)
            sys.stdout.flush()
        else:
            with (
                replacing(asked.output) as scratch,
                scratch.open("w", encoding="utf-8", newline="") as opened,
            ):
                write(blocks, opened)
    predictor.tell_of_it()


def _check(model: Model, asked: Predicting) -> None:
    if asked.interval is None and (asked.kind or asked.weights):
        raise OptionError("--kind and --weights apply only with --interval. Add that.")
    if asked.back_transform and model.encoding.response_inverse is None:
        raise OptionError(
            "--back-transform needs a model of log(y), log1p(y), log2(y) or sqrt(y). Leave it out."
        )


def _batches(
    file: str, model: Model, asked: Predicting, reader: dict[str, Any]
) -> Generator[tuple[pd.DataFrame, pd.DataFrame], None, None]:
    """Each batch as the model reads it, and its carried columns as they are written."""
    carried = list(dict.fromkeys(names(asked.carry)))
    weights = [asked.weights] if asked.weights else []
    options = reader | reading_for(model, *carried, *weights)
    used = {*used_columns(model), *weights}
    if used.isdisjoint(carried):
        yield from ((rows, rows[carried]) for rows in read_batches(file, **options, text=carried))
        return
    with ExitStack() as stack:  # A column is wanted both ways, so a pipe is kept for two readings.
        source = local_file(file, stack)[0]
        parsed = read_batches(source, **options, text=[n for n in carried if n not in used])
        written, held = read_batches(source, **reader, columns=carried, text=carried), None
        for rows in parsed:
            while held is None or len(held) < len(rows):  # The two may be cut at other rows.
                held = pd.concat([held, next(written)])
            yield rows, held.iloc[: len(rows)][carried]
            held = held.iloc[len(rows) :]


@dataclass
class _Predictor:
    """Predicts batch by batch, and keeps what there is to say at the end."""

    model: Model
    asked: Predicting
    rows: int = 0
    unanswered: int = 0
    notes: list[str] = field(default_factory=list)
    cautions: list[tuple[int, int, str]] = field(default_factory=list)
    """The first row and the length of a batch, and a warning about it."""

    def blocks(self, batches: Iterator[tuple[pd.DataFrame, pd.DataFrame]]) -> Iterator[Block]:
        progress = Progress()
        for frame, carried in batches:
            skipped = [fact for fact in frame.attrs["reading"] if "blank row" in fact]
            self.notes = [*take_notes(frame), *skipped]
            results = self._results(frame)
            if clash := [name for name in carried if name in results]:
                raise OptionError(f"The output has its own column {clash[0]!r}. Do not carry it.")
            yield {name: _written(carried[name]) for name in carried} | results
            self.rows += len(frame)
            progress.show(f"Predicted {counted(self.rows, 'row')}")
        progress.clear()

    def _results(self, frame: pd.DataFrame) -> Block:
        numbers = self._located(frame)
        known = np.isfinite(np.column_stack(list(numbers.values()))).all(axis=1)
        self.unanswered += int(np.count_nonzero(~known))
        if (classes := self.model.encoding.classes) is not None:
            labels = np.array(list(map(level_label, classes)), dtype=object)
            numbers["class"] = labels[(numbers["prediction"] > 0.5).astype(np.intp)]
        return {name: _blanked(cells, known) for name, cells in numbers.items()}

    def _located(self, frame: pd.DataFrame) -> dict[str, Any]:
        """`_numbers`, with its messages in terms of the file and not of the batch."""
        with warnings.catch_warnings(record=True) as caught, np.errstate(over="ignore"):
            warnings.simplefilter("always", ParsimonWarning)
            try:
                with Batch(frame, start=self.rows).locating():
                    numbers = self._numbers(frame)
            except OptionError as error:
                raise OptionError(str(error).replace("level=", "--interval ")) from None
        self.cautions += [(self.rows, len(frame), str(warning.message)) for warning in caught]
        return numbers

    def _numbers(self, frame: pd.DataFrame) -> dict[str, Floats]:
        model, asked, responses = self.model, self.asked, self.model.encoding.response_names
        weights = 1.0 if asked.weights is None else pd.to_numeric(frame[asked.weights], "coerce")
        if not model.encoding.named:
            frame = frame.drop(columns=[*names(asked.carry), asked.weights], errors="ignore")
        if asked.interval is None:
            values = model.predict(frame)
        else:
            kind = asked.kind or "prediction"
            values = model.predict_interval(frame, asked.interval, kind, weights).to_numpy()
        if asked.back_transform:
            values = _inverted(values, str(model.encoding.response_inverse))
        parts = ["prediction"] if asked.interval is None else ["prediction", "lower", "upper"]
        suffixes = [""] if len(responses) == 1 else [f"_{name}" for name in responses]
        headers = [part + suffix for suffix in suffixes for part in parts]
        return dict(zip(headers, values.T, strict=True))

    def tell_of_it(self) -> None:
        for note in (*self.notes, *self._scale_notes()):
            tell(explained(note), "Note: ")
        for first, length, caution in self.cautions[:_MOST_WARNINGS]:
            where = "" if length == self.rows else f"In rows {first + 1:,} to {first + length:,}, "
            tell(where + caution, "Warning: ")
        if rest := self.cautions[_MOST_WARNINGS:]:
            tell(f"And {len(rest):,} more like these.", "Warning: ")
        if self.unanswered:
            tell(
                f"No prediction for {counted(self.unanswered, 'row')}, where a value that the "
                "model needs is missing. A model fitted with --missing impute predicts those too.",
                "Warning: ",
            )
        if self.asked.output is not None:
            tell(f"Wrote {counted(self.rows, 'row')} to {self.asked.output}.")

    def _scale_notes(self) -> Iterator[str]:
        encoding = self.model.encoding
        response = encoding.response_names[0]
        if encoding.classes is not None:
            event = level_label(encoding.classes[1])
            yield f"prediction is the probability that {response} is {event}."
        elif self.asked.back_transform:
            yield "Back-transformed predictions estimate the median, which is below the mean."
        elif encoding.response_inverse is not None:
            yield f"Predictions are of {response}. --back-transform gives the original units."


def _inverted(values: Floats, inverse: str) -> Floats:
    """Squaring keeps the order of the limits only from zero up."""
    return getattr(np, inverse)(np.maximum(values, 0) if inverse == "square" else values)


def _blanked(cells: Any, known: Mask) -> list[Any]:
    values = cells.astype(object)
    values[~known] = None
    return values.tolist()


def _written(column: pd.Series) -> list[Any]:
    return column.to_numpy(object, na_value=None).tolist()
