"""Read a file into a frame."""

from typing import Any


def read_table(source: Any, *, separator: str | None = None) -> Any:
    """Read a clean CSV file into a pandas frame."""
    from pyarrow import csv

    frame = csv.read_csv(
        source,
        parse_options=csv.ParseOptions(delimiter=separator or ","),
        convert_options=csv.ConvertOptions(null_values=["", "NA"], strings_can_be_null=True),
    ).to_pandas()
    frame.attrs.update(notes=[], reading=[])
    return frame
