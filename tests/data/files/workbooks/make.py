"""Write the workbooks of this folder. It needs xlwt and odfpy, which the tests do not."""

from datetime import date
from pathlib import Path

import xlwt
from odf import opendocument, table, text

HERE = Path(__file__).parent
ROWS = [
    ["Sales"],
    ["price", "day", "ok", "region"],
    [1.234, date(2024, 3, 4), True, "Süd"],
    [2.5, date(2024, 3, 5), False, "None"],
    ["n/a", date(2024, 3, 31), True, "Süd"],
]


def write_xls():
    book, dated = xlwt.Workbook(), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    sheet = book.add_sheet("Data")
    for row, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell, *[dated] * isinstance(cell, date))
    book.save(HERE / "sales.xls")


def write_ods():
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    for cells in ROWS:
        sheet.addElement(row := table.TableRow())
        for cell in cells:
            typed = {
                float: {"valuetype": "float", "value": cell},
                date: {"valuetype": "date", "datevalue": str(cell)},
                bool: {"valuetype": "boolean", "booleanvalue": str(cell).lower()},
                str: {"valuetype": "string"},
            }
            row.addElement(element := table.TableCell(**typed[type(cell)]))
            element.addElement(text.P(text=str(cell)))
    book.spreadsheet.addElement(sheet)
    book.save(HERE / "sales.ods")


if __name__ == "__main__":
    write_xls()
    write_ods()
