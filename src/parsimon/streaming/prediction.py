"""Predictions for files and batches."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from parsimon.errors import DataError
from parsimon.model import Model
from parsimon.streaming.files import Files
from parsimon.streaming.needs import reading_for
from parsimon.streaming.sources import source_of


def predict_batches(predict: Callable[[Any], Any], data: Any, model: Model) -> Any:
    """One array for all the rows, of which only the columns that the model kept are read."""
    source, needs = source_of(data), reading_for(model)
    if isinstance(source, Files):
        source = copy(source)
        source.options = {"levels": needs["levels"]} | source.options
    parts = []
    for batch in filter(len, source.batches(needs["columns"])):
        with batch.locating():
            parts.append(predict(batch.data))
    if not parts:
        raise DataError("The data has no rows. If it is an iterator that was read, make a new one.")
    return np.concatenate(parts)
