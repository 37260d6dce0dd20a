"""Groups of options that are declared once, and help that lists them under their headings."""

import copy
import functools
import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand, TyperGroup

HELP_FLAGS = ["-h", "--help"]
_FLAG_WIDTH = 24


def option(help: str, metavar: str | None = None, *flags: str) -> Any:
    """An option whose help states its own default, since that may depend on the method."""
    return typer.Option(*flags, help=help, metavar=metavar, show_default=False)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a dataclass parameter's fields as options, and hand the command the whole."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: part.annotation for name, part in own.items() if is_dataclass(part.annotation)
    }
    flat = [part for name, part in own.items() if name not in groups]
    for group in groups.values():
        for part in inspect.signature(group).parameters.values():
            kind, declared = get_args(part.annotation)
            headed = copy.copy(declared)  # Another group may have the same option.
            headed.rich_help_panel = group.heading
            flat.append(part.replace(kind=part.KEYWORD_ONLY, annotation=Annotated[kind, headed]))

    @functools.wraps(command)
    def regroup(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    regroup.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    regroup.__annotations__ = {part.name: part.annotation for part in flat}
    return regroup


def requested_help(group: Any, arguments: list[str]) -> str | None:
    """The help, if that is all that is asked for. Parsing would import Pydantic, which is slow."""
    *names, last = arguments or HELP_FLAGS[:1]
    if last not in HELP_FLAGS or len(names) > 1 or not set(names) <= set(group.commands):
        return None
    context = typer.Context(group, info_name="parsimon", help_option_names=HELP_FLAGS)
    if names:
        context = typer.Context(group.commands[names[0]], context, info_name=names[0])
    return context.get_help()


class _Examples:
    """Prints the epilog as it is written, so that its commands can be pasted."""

    epilog: str | None

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Examples"):
            for line in inspect.cleandoc(self.epilog or "").splitlines():
                formatter.write(f"  {line}\n")


class Group(_Examples, TyperGroup):
    pass


class Command(_Examples, TyperCommand):
    """Plain help in sections. Rich's would take longer to import than all the rest."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [str(p.metavar) for p in self.params if p.param_type_name == "argument"]
        return [*arguments, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                sections["Arguments"].append((str(parameter.metavar), vars(parameter)["help"]))
            elif (record := parameter.get_help_record(ctx)) is not None:
                heading = getattr(parameter, "rich_help_panel", None) or "Options"
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                rows = [(flags.ljust(_FLAG_WIDTH), text) for flags, text in records]
                formatter.write_dl(rows, col_max=_FLAG_WIDTH)
