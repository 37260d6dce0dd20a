"""Writing files so that a failure leaves whatever was there before."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parsimon.errors import ParsimonError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch path with the same name, which takes the place of `path` if all goes well."""
    given = Path(path).expanduser()
    if given.exists() and not (given.is_file() or given.is_dir()):
        yield given  # A device or a pipe is written to, not replaced.
        return
    target = given.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".parsimon-") as folder:
            yield (scratch := Path(folder, target.name))
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        raise ParsimonError(
            f"Cannot write {path}: {error.strerror}. Choose another path."
        ) from error
