"""Turn any source into a local, uncompressed file, which can be read more than once.

Copies go to private temporary files that end with the caller's `ExitStack`.
"""

import bz2
import gzip
import lzma
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from parsimon.data.files.options import spelled
from parsimon.errors import DataError, listing, suggestion

SAMPLE_BYTES = 1 << 18
_DECOMPRESSORS: dict[bytes, tuple[str, Callable[[Path], Any]]] = {
    rb"\x1f\x8b": ("gzip", gzip.open),
    rb"BZh[1-9]1AY": ("bzip2", bz2.open),
    rb"\xfd7zXZ": ("xz", lzma.open),
    rb"\x28\xb5\x2f\xfd": ("zstd", lambda path: pa.input_stream(path, compression="zstd")),
}
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# What spreadsheets save. Offered every code page, the detector takes "ü" for Urdu or Baltic.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def name_of(source: Any) -> str:
    """What a message calls the source."""
    if isinstance(source, str) and source == "-":
        return "Standard input"
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike):
        return "The input"
    name = os.fsdecode(name)
    return name if name.isprintable() and name else repr(name)


def local_file(source: Any, stack: ExitStack) -> tuple[Path, bool]:
    """A regular file with the source's content, and whether Python had already decoded it."""
    if isinstance(source, str) and source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("nothing is piped in. Pipe a table in, or name a file.")
        source = getattr(sys.stdin, "buffer", sys.stdin)
    if hasattr(source, "read"):
        return _copied(source, stack), isinstance(source.read(0), str)
    if not isinstance(source, str | os.PathLike):
        raise DataError(f'it is a {type(source).__name__}, not a path, "-" or an open file.')
    path = _existing(source)
    return path if path.is_file() else _copied(stack.enter_context(path.open("rb")), stack), False


def unpacked(path: Path, stack: ExitStack, reading: list[str]) -> Path:
    """The file without its compression, which is told by content and not by name."""
    start = _first_bytes(path, 16)
    try:
        for signature, (name, opener) in _DECOMPRESSORS.items():
            if re.match(signature, start):
                reading.append(f"Compressed with {name}.")
                return _copied(stack.enter_context(opener(path)), stack)
        if start.startswith(b"PK\x03\x04"):
            return _unzipped(path, stack, reading)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as why:
        raise DataError(f"it cannot be unpacked ({why}). Copy or export it again.") from None
    return path


def format_of(path: Path) -> str:
    """One of "parquet", "workbook" and "text"."""
    start = _first_bytes(path, 5)
    if start.startswith(b"PAR1") and not start[4:].decode("latin-1").isprintable():
        return "parquet"
    return "workbook" if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else "text"


def as_utf8(path: Path, encoding: str | None, stack: ExitStack) -> tuple[Path, str]:
    """The text in UTF-8, and the encoding that it had."""
    encoding = encoding or _detected_encoding(path)
    if encoding in ("ascii", "utf-8", "utf-8-sig"):
        return path, "utf-8"
    try:
        with path.open(encoding=encoding, newline="") as text:
            return _copied(text, stack), encoding
    except UnicodeError:
        raise wrong_encoding(encoding) from None


def check_utf8(path: Path) -> None:
    try:
        with path.open(encoding="utf-8", newline="") as text:
            while text.read(1 << 20):
                pass
    except UnicodeError:
        raise wrong_encoding("utf-8") from None


def wrong_encoding(encoding: str) -> DataError:
    """The error for bytes that the encoding does not have."""
    other = "cp1252" if encoding == "utf-8" else "utf-8"
    return DataError(
        f"not all of it is {encoding} text. Name its encoding, as in {spelled('encoding', other)}."
    )


def scratch_file(stack: ExitStack) -> Path:
    """A path in a private folder, which is removed with the stack."""
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="parsimon-"))) / "table"


def _existing(source: str | os.PathLike[str]) -> Path:
    if re.match(r"[A-Za-z][A-Za-z0-9+]+://", os.fspath(source)):
        raise DataError("addresses are not fetched. Download the file and give its path.")
    path = Path(os.path.expanduser(source))
    if path.is_dir():
        raise DataError("it is a folder. Name a file in it.")
    if not path.exists():
        neighbours = os.listdir(path.parent) if path.parent.is_dir() else []
        raise DataError(f"there is no such file.{suggestion(path.name, neighbours)}")
    return path


def _first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def _copied(stream: IO[Any], stack: ExitStack) -> Path:
    path = scratch_file(stack)
    with path.open("wb") as copy:
        while block := stream.read(1 << 20):
            copy.write(block.encode() if isinstance(block, str) else block)
    return path


def _unzipped(path: Path, stack: ExitStack, reading: list[str]) -> Path:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if _WORKBOOK_MEMBERS.intersection(names):
            return path
        names = [name for name in names if not re.search(r"^__MACOSX/|/$|\.DS_Store$", name)]
        if len(names) != 1:
            raise DataError(
                f"it is an archive of {len(names)} files ({listing([repr(n) for n in names], 4)})."
                " Unpack it and name the one with the table."
            )
        reading.append(f"Unpacked {names[0]!r} from a zip archive.")
        with archive.open(names[0]) as member:
            return _copied(member, stack)


def _detected_encoding(path: Path) -> str:
    from chardet import detect

    sample = _first_bytes(path, SAMPLE_BYTES)
    found = detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise not_a_table()
    return found["encoding"]


def not_a_table() -> DataError:
    """The error for content that is in no known format."""
    return DataError(
        "it is not a CSV, Excel or Parquet table. Save it as one of these or, if it is text, name"
        f" its encoding, as in {spelled('encoding', 'utf-16-le')}."
    )
