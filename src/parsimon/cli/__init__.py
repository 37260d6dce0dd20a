"""The command line: parse, call, print.

`app` declares the commands and `options` what they share. Neither imports NumPy, so that help is
quick: each command's work is in a module of its own, imported when it runs.
"""

from parsimon.cli.running import main

__all__ = ["main"]
