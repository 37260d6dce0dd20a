"""Checking where results will go, before any work is spent on them."""

import os
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from parsimon.errors import OptionError
from parsimon.outputs import PLOT_SUFFIXES
from parsimon.streaming.paths import find_files

_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".tsv", ".gz", ".zip")


def check_outputs(inputs: Sequence[str | None], outputs: Mapping[str, str | None]) -> None:
    """Refuse an output, named by its flag, that is unwritable, an input, or another output."""
    if inputs.count("-") > 1:
        raise OptionError("Standard input can be read only once. Name a file for one of the two.")
    files = [file for name in inputs if name and name != "-" for file in find_files(name)]
    taken = {_identity(file): f"the input {file}" for file in files}
    if "-" in inputs:
        with suppress(OSError, AttributeError):  # It may be closed, or not a file at all.
            status = os.fstat(sys.stdin.fileno())
            taken[status.st_dev, status.st_ino] = "the input"
    with suppress(OSError, AttributeError):
        if stat.S_ISREG((status := os.fstat(sys.stdout.fileno())).st_mode):
            if (identity := (status.st_dev, status.st_ino)) in taken:
                raise OptionError(f"Standard output goes to {taken[identity]}. Send it elsewhere.")
            taken[identity] = "the file that takes standard output"
    for flag, name in outputs.items():
        if name is None:
            continue
        path = _writable(flag, name)
        if path.exists() and not path.is_file():
            continue  # Nothing is lost by writing to a device or a pipe.
        if (place := _identity(name)) in taken:
            raise OptionError(f"{flag} {name} would overwrite {taken[place]}. Choose another.")
        taken[place] = f"the file of {flag}"


def _identity(name: str | None) -> object:
    """The same for every name of a file, hard links included."""
    path = os.path.realpath(os.path.expanduser(str(name)))
    try:
        status = os.stat(path)
    except OSError:
        return os.path.normcase(path)
    return status.st_dev, status.st_ino


def _writable(flag: str, name: str) -> Path:
    if name in ("", "-"):
        raise OptionError(f"{flag} needs the name of a file.")
    path = Path(os.path.expanduser(name))
    folder = Path(os.path.realpath(path)).parent
    if flag == "--plot" and path.suffix.lower() not in PLOT_SUFFIXES:
        problem = f"its name must end in one of {', '.join(PLOT_SUFFIXES)}"
    elif flag == "--output" and path.suffix.lower() in _NOT_CSV:
        problem = "predictions are plain CSV. Name a .csv file"
    elif os.path.isdir(path) or name.endswith(("/", os.sep)):
        problem = "it is a folder. Name a file"
    elif not os.path.isdir(folder):
        problem = f"there is no folder {folder}. Make it first"
    elif not all(os.access(place, os.W_OK) for place in _touched(path, folder)):
        problem = "you may not write there. Choose another path"
    else:
        return path
    raise OptionError(f"{flag} {name} cannot be written: {problem}.")


def _touched(path: Path, folder: Path) -> list[Path]:
    """A file is replaced through its folder, but a device is written to."""
    if not path.exists():
        return [folder]
    return [path, folder] if path.is_file() else [path]
