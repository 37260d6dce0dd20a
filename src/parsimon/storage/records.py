"""A model as plain JSON values, and back."""

from dataclasses import asdict
from typing import Any

from parsimon.criteria import Criteria
from parsimon.data.encoding import Encoding
from parsimon.families import FAMILIES
from parsimon.methods import METHOD_NAMES, method_class
from parsimon.model import INTERCEPT, Model, plain_options
from parsimon.path import Path
from parsimon.storage.checks import check_model, expect
from parsimon.storage.packing import pack, unpack

_PATH_FIELDS = (
    *("width", "support", "values", "intercepts", "grid", "rss"),
    *("measures", "details", "notes", "chosen", "sparse"),
)


def write_record(model: Model) -> dict[str, Any]:
    path = {name: getattr(model.path, name) for name in _PATH_FIELDS}
    return {
        "method": model.method,
        "title": model.title,
        "family": model.family.name,
        "options": pack(model.options),
        "rule": model.rule,
        "point": int(model.point),
        "notes": list(model.notes),
        "coefficients": pack(_readable_coefficients(model)),
        "encoding": model.encoding.to_dict(),
        "path": pack(path | {"df": model.path.df, "criteria": asdict(model.criteria)}),
    }


def _readable_coefficients(model: Model) -> list[dict[str, float]]:
    """For people and other programs. Loading takes the path's."""
    names = [INTERCEPT, *(model.encoding.layout.names[j] for j in model.columns)]
    return [
        dict(zip(names, [intercept, *slopes[model.columns].tolist()], strict=True))
        for intercept, slopes in zip(model.intercept, model.coef, strict=True)
    ]


def read_record(record: dict[str, Any]) -> Model:
    """Raises a built-in error, for the caller to word, where the record makes no sense."""
    expect(record["method"] in METHOD_NAMES, "method")
    expect(record["family"] in list(FAMILIES), "family")
    expect(type(record["notes"]) is list, "notes")
    method = method_class(record["method"])(**unpack(record["options"]))
    method.check()
    stored = unpack(record["path"])
    path = Path(
        **{name: stored[name] for name in _PATH_FIELDS},
        freedom=stored["df"],
        criteria=Criteria(**stored["criteria"]),
    )
    model = Model(
        record["method"],
        record["title"],
        plain_options(method.options()),
        Encoding.from_dict(record["encoding"]),
        FAMILIES[record["family"]],
        path,
        record["point"],
        record["rule"],
        tuple(record["notes"]),
    )
    check_model(model)
    return model
