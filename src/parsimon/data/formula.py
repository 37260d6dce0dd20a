"""Formulas to terms, in R's order."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from parsimon.data.syntax import Node, parse_formula, spell
from parsimon.data.variables import Variable, label, recipe, sources_of
from parsimon.errors import FormulaError

MAX_PRODUCTS = 500_000
MAX_ORDER = 10
MAX_MARGINS = 1_000_000

_Terms = dict[tuple[int, ...], None]  # An ordered set; each term is a sorted tuple of variables.


@dataclass(frozen=True, eq=False)
class Terms:
    """The right side of a formula, with `.` and every operator expanded."""

    mains: tuple[Variable, ...]
    interactions: tuple[tuple[Variable, ...], ...] = ()
    offsets: tuple[Variable, ...] = ()
    intercept: bool = True

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """Every variable that some term uses, once."""
        if not self.interactions:
            return self.mains
        return tuple(dict.fromkeys(chain(self.mains, *self.interactions)))

    @cached_property
    def sources(self) -> list[str]:
        """The columns of the table behind the variables."""
        return sources_of(self.variables)

    def members(self, term: int) -> tuple[Variable, ...]:
        """The variables of the term at a position."""
        count = len(self.mains)
        return (self.mains[term],) if term < count else self.interactions[term - count]

    def without(self, unwanted: Collection[Variable]) -> "Terms":
        """The terms that use none of these variables."""
        return replace(
            self,
            mains=tuple(main for main in self.mains if main not in unwanted),
            interactions=tuple(
                term for term in self.interactions if not any(part in unwanted for part in term)
            ),
        )


def responses_of(formula: str) -> tuple[Variable, ...]:
    """The variables on the left side: none, one, or several as in `a + b` and `cbind(a, b)`."""
    left = parse_formula(formula)[0]
    if left is None:
        return ()
    if left.kind == "sum" and "-" in left.value:
        raise FormulaError(f"To model a difference, write I({spell(left)}) before the '~'.")
    several = left.kind == "sum" or left[:2] == ("call", "cbind")
    return tuple(dict.fromkeys(map(single_variable, left.parts if several else (left,))))


def single_variable(node: Node) -> Variable:
    """A checked variable that gives one value per row, as a response or an offset must."""
    if node.kind == "name":
        return node.value
    if recipe(node).kind in ("poly", "bs"):
        raise FormulaError(f"{spell(node)} makes several columns. Use it only as a predictor.")
    return node


def expand(formula: str, dot: Sequence[str]) -> tuple[Terms, list[str], set[str]]:
    """The terms; every column that the right side spells out; and those it names as terms."""
    expansion = _Expansion(dot)
    found = sorted(expansion.terms(parse_formula(formula)[1], adding=True), key=len)
    if sum(2 ** len(term) for term in found if len(term) > 1) > MAX_MARGINS:
        raise _too_large(f"interactions that have over {MAX_MARGINS:,} margins in all")
    variables = list(expansion.positions)
    terms = Terms(
        tuple(variables[term[0]] for term in found if len(term) == 1),
        tuple(tuple(variables[part] for part in term) for term in found if len(term) > 1),
        tuple(expansion.offsets),
        expansion.intercept,
    )
    for response in responses_of(formula):
        if response in terms.variables:
            raise FormulaError(
                f"{label(response)} is on both sides of the formula. Remove it from the right."
            )
    spelt = sources_of((*expansion.spelt, *terms.offsets))
    return terms, spelt, {part for part in expansion.spelt if isinstance(part, str)}


def columns_spelt_out(formula: str) -> list[str] | None:
    """The columns of a formula, which are all that need be read; None if a dot brings in more."""
    anything = "\0"
    terms, spelt, _ = expand(formula, [anything])
    return None if anything in terms.variables else sources_of((*responses_of(formula), *spelt))


class _Expansion:
    """Wilkinson and Rogers' algebra. Variables are numbered as they first appear."""

    def __init__(self, dot: Sequence[str]) -> None:
        self.dot = dot
        self.positions: dict[Variable, int] = {}
        self.spelt: list[Variable] = []
        self.offsets: dict[Variable, None] = {}
        self.intercept = True
        self.products = 0
        self.dots = 0

    def terms(self, node: Node, adding: bool) -> _Terms:
        kind, value, parts = node
        if kind == "dot":
            self.dots += 1
            self._spend(len(self.dot) if self.dots > 2 else 0)
            return self._mains(self.dot)
        if kind == "number" and value in ("0", "1"):
            self.intercept = (value == "1") == adding
            return {}
        if kind == "group":
            return self.terms(parts[0], adding)
        if kind == "sum" or (kind == "prefix" and value != "!"):
            return self._sum(node, adding)
        if kind == "infix" and value in ("*", ":", "/", "^"):
            return self._product(node, adding)
        if kind == "call" and value == "offset":
            if len(parts) > 1 or not adding:
                raise FormulaError(f"{spell(node)} can only be added, as in '+ offset(log(t))'.")
            self.offsets[single_variable(parts[0])] = None
            return {}
        if kind not in ("name", "call"):
            raise FormulaError(
                f"{spell(node)} is not a term. Put arithmetic and comparisons inside I(), and a "
                "column's name between backticks if it is not a plain word."
            )
        self.spelt.append(value if kind == "name" else node)
        return self._mains(self.spelt[-1:])

    def _mains(self, variables: Iterable[Variable]) -> _Terms:
        positions = self.positions
        return {(positions.setdefault(variable, len(positions)),): None for variable in variables}

    def _sum(self, node: Node, adding: bool) -> _Terms:
        total: _Terms = {}
        for sign, part in zip(node.value, node.parts, strict=True):
            if sign == "+":
                total |= self.terms(part, adding)
            else:
                for term in self.terms(part, not adding):
                    total.pop(term, None)
        return total

    def _product(self, node: Node, adding: bool) -> _Terms:
        left = self._operand(node.parts[0], node, adding)
        if node.value == "^":
            return self._power(left, node)
        right = self._operand(node.parts[1], node, adding)
        if node.value == "/":
            return left | self._cross({tuple(sorted(set(chain(*left)))): None}, right)
        crossed = self._cross(left, right)
        return crossed if node.value == ":" else left | right | crossed

    def _operand(self, part: Node, whole: Node, adding: bool) -> _Terms:
        found = self.terms(part, adding)
        if part.kind == "number" or part[:2] == ("call", "offset"):
            raise FormulaError(
                f"In {spell(whole)}, {spell(part)} cannot be part of an interaction. "
                "Put arithmetic inside I()."
            )
        return found

    def _power(self, base: _Terms, node: Node) -> _Terms:
        exponent = node.parts[1]
        if exponent.kind != "number" or float(exponent.value) not in range(1, MAX_ORDER + 1):
            raise FormulaError(
                f"In {spell(node)[-80:]}, the order of the interactions must be a whole number "
                f"from 1 to {MAX_ORDER}. Put arithmetic inside I()."
            )
        if node.parts[0].kind in ("name", "call"):
            raise FormulaError(
                f"In a formula '^' makes interactions, so {spell(node)} would mean just "
                f"{spell(node.parts[0])}. For the power, write I({spell(node)})."
            )
        result = base
        for _ in range(int(exponent.value) - 1):
            result = self._cross(base, result)
        return result

    def _cross(self, left: _Terms, right: _Terms) -> _Terms:
        self._spend(len(left) * len(right))
        crossed = {tuple(sorted({*first, *second})): None for first in left for second in right}
        if max(map(len, crossed), default=0) > MAX_ORDER:
            raise _too_large(f"an interaction of over {MAX_ORDER} variables")
        return crossed

    def _spend(self, products: int) -> None:
        self.products += products
        if self.products > MAX_PRODUCTS:
            raise _too_large(f"over {MAX_PRODUCTS:,} products of terms")


def _too_large(what: str) -> FormulaError:
    return FormulaError(
        f"The formula expands to {what}, which is the limit. Use a lower power, or name the "
        "columns that should interact."
    )
