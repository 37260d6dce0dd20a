"""Running a command to its end: one message for a failure, and an exit code that says which."""

import gc
import io
import os
import shlex
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from parsimon.cli.messages import explained, tell
from parsimon.errors import OptionError, ParsimonError, ParsimonWarning

DATA_ERROR, USAGE_ERROR, INTERNAL_ERROR, INTERRUPTED, CLOSED_PIPE = 1, 2, 70, 130, 141


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the terminal lacks is no failure.
        sys.stdout.reconfigure(errors="backslashreplace")
    # The libraries' many objects last to the end, so searching them for garbage is time lost.
    gc.set_threshold(100_000)
    code = run(sys.argv[1:] if arguments is None else arguments)
    gc.freeze()
    sys.exit(code)


def run(arguments: Sequence[str]) -> int:
    """Run the command line, and return its exit code."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", ParsimonWarning)
            warnings.showwarning = _show_warning
            code = _dispatch(list(arguments))
        print(end="", flush=True)  # Here, where a closed pipe or a full disk can be handled.
        return code
    except KeyboardInterrupt:
        tell("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return CLOSED_PIPE
    except ParsimonError as error:
        tell(explained(error), "Error: ")
        return USAGE_ERROR if isinstance(error, OptionError) else DATA_ERROR
    except MemoryError:
        tell("There is not enough memory. Leave out columns with --drop, or rows.", "Error: ")
        return DATA_ERROR
    except OSError as error:
        tell(f"{error.strerror or error}.", "Error: ")
        _discard_output()
        return DATA_ERROR
    except Exception as error:
        if os.environ.get("PARSIMON_DEBUG"):
            raise
        fault = f"{type(error).__name__}: {error}"
        tell(f"parsimon failed ({fault}). PARSIMON_DEBUG=1 shows where.", "Internal error: ")
        return INTERNAL_ERROR


def _dispatch(arguments: list[str]) -> int:
    import typer

    from parsimon.cli.app import app
    from parsimon.cli.declaring import requested_help

    command, line = typer.main.get_command(app), shlex.join(["parsimon", *arguments])
    if (text := requested_help(command, arguments)) is not None:
        print(text)
        return 0
    # Not `command.main`, which has its own ideas on interrupts, pipes and the form of errors.
    try:
        with command.make_context("parsimon", arguments, obj={"command": line}) as context:
            command.invoke(context)
    except typer.Exit as end:
        return end.exit_code
    except typer.TyperException as error:
        name = getattr(getattr(error, "ctx", None), "command_path", "parsimon")
        problem = error.format_message().rstrip(".")
        tell(f"{problem}{'' if problem.endswith('?') else '.'} See {name} --help.", "Error: ")
        return USAGE_ERROR
    return 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell(explained(message), "Warning: ")


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, which would fail aloud."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
