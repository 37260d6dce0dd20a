"""Predictions for files and batches."""

from collections.abc import Callable
from typing import Any

import numpy as np

from parsimon.data.coders import Levels
from parsimon.data.variables import sources
from parsimon.errors import DataError
from parsimon.model import Model
from parsimon.streaming.files import Files
from parsimon.streaming.sources import source_of


def predict_batches(predict: Callable[[Any], Any], data: Any, model: Model) -> Any:
    """One array for all the rows, of which only the columns that the model kept are read."""
    source, encoding, columns = source_of(data), model.encoding, None
    if encoding.formula is not None:
        kept = [name for term in model.selected for name in encoding.term_sources(term)]
        kept += [name for offset in encoding.design.terms.offsets for name in sources(offset)]
        columns = list(dict.fromkeys(kept)) or None
    if isinstance(source, Files) and source is not data:
        source.options["levels"] = {
            name: coder.levels
            for name, coder in encoding.design.coders.items()
            if isinstance(name, str) and isinstance(coder, Levels)
        }
    parts = []
    for batch in filter(len, source.batches(columns)):
        with batch.locating():
            parts.append(predict(batch.data))
    if not parts:
        raise DataError("The data has no rows. If it is an iterator that was read, make a new one.")
    return np.concatenate(parts)
