"""`python -m parsimon` is the `parsimon` command."""

from parsimon.cli import main

if __name__ == "__main__":
    main()
