"""What a result is called."""

from parsimon.families import GAUSSIAN, Family


def heading(title: str, family: Family, formula: str) -> str:
    return f"{title}{'' if family is GAUSSIAN else f' ({family.name})'}: {formula}"
