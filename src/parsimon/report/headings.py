"""What a result is called."""

from parsimon.families import GAUSSIAN, Family
from parsimon.model import Model


def title_of(model: Model) -> str:
    """The method's title, or for a search in one direction, that direction."""
    direction = model.options.get("direction", "both")
    return model.title if direction == "both" else f"{direction.capitalize()} selection"


def heading(title: str, family: Family, formula: str) -> str:
    return f"{title}{'' if family is GAUSSIAN else f' ({family.name})'}: {formula}"
