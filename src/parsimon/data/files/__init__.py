"""Tables as people save them, read into clean frames."""

from parsimon.data.files.reader import read_table

__all__ = ["read_table"]
