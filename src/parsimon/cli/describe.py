"""`parsimon describe`."""

from dataclasses import replace

from parsimon.cli.messages import explained
from parsimon.cli.options import Columns, Reading
from parsimon.cli.printing import print_json
from parsimon.cli.values import given_options
from parsimon.data.files import read_table
from parsimon.report import describe as description


def describe(file: str, reading: Reading, columns: Columns, as_json: bool) -> None:
    found = description.describe(read_table(file, **given_options(reading, columns)))
    trouble = [replace(each, message=explained(each.message)) for each in found.trouble]
    found = replace(found, notes=list(map(explained, found.notes)), trouble=trouble)
    if as_json:
        print_json(found.to_dict())
    else:
        print(str(found).replace("to_dict() (--json)", "--json"))
