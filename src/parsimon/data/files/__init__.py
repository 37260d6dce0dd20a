"""Tables as people save them, read into clean frames.

`source` turns the input into a local file; `delimited`, `workbook` and `parquet` each present it
as a `Grid` of cells; `columns` decides what every column holds; `reader` joins the steps.
"""

from parsimon.data.files.reader import read_batches, read_table

__all__ = ["read_batches", "read_table"]
