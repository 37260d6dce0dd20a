"""Attributes that are computed on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """`functools.cached_property` without the lock that Python 3.11 shares between instances.

    That lock would make folds on different threads take turns.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: Any = None) -> Value:
        if instance is None:
            return cast(Value, self)
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
