"""The file around a model's record: its format, version and checksum."""

import codecs
import hashlib
import json
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from parsimon.errors import DataError
from parsimon.model import Model
from parsimon.outputs import replacing
from parsimon.storage.records import read_record, write_record

FORMAT = "parsimon-model"
VERSION = 1

_OPENING_BYTES = 4096


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write a model. A failure leaves whatever was there before."""
    document = {"format": FORMAT, "version": VERSION, "written_by": version("parsimon")}
    document |= write_record(model)
    document["checksum"] = checksum(document)
    lines = (f' "{name}": {json.dumps(part, allow_nan=False)}' for name, part in document.items())
    with replacing(path) as scratch:
        scratch.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode("ascii"))


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model, or raise a DataError that says why the file is not one."""
    try:
        return _verified(_parsed(Path(path).expanduser()))
    except OSError as error:
        raise DataError(f"{path}: it cannot be read ({error.strerror}). Check the path.") from None
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def checksum(document: dict[str, Any]) -> str:
    """Of the content rather than the bytes, so that line ends and indentation may change."""
    content = {name: part for name, part in document.items() if name != "checksum"}
    text = json.dumps(content, allow_nan=False, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(text.encode('ascii')).hexdigest()}"


def _parsed(path: Path) -> Any:
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
        if not opening.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            raise _foreign()  # Before reading on: it may be a table of any size.
        content = opening + file.read()
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        if FORMAT.encode() not in opening:
            raise _foreign() from None
        raise _damaged("it is cut short, or is not valid JSON") from None


def _verified(document: dict[str, Any]) -> Model:
    if document.get("format") != FORMAT:
        raise _foreign()
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise _damaged("it has no valid version")
    if found > VERSION:
        raise DataError(
            f"it is in format {found}, from a newer parsimon; this one reads format {VERSION}. "
            "Upgrade parsimon."
        )
    try:
        if document.get("checksum") != checksum(document):
            raise ValueError("its content does not match its checksum")
        return read_record(document)
    except DataError:
        raise
    except KeyError as error:
        raise _damaged(f"it lacks {error}") from None
    except (ValueError, TypeError, IndexError, OverflowError, RecursionError) as error:
        raise _damaged(str(error).rstrip(".")) from None


def _foreign() -> DataError:
    return DataError("it is not a saved parsimon model. Name a file that save or --save wrote.")


def _damaged(problem: str) -> DataError:
    return DataError(f"the saved model is damaged: {problem}. Copy it again, or fit and save anew.")
