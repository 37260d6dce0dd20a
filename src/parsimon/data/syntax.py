"""Formula text to a tree and back, with R's precedence and R's way of printing a call."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from parsimon.errors import FormulaError

MAX_LENGTH = 200_000
MAX_DEPTH = 50

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>{_NAME})
    |(?P<quoted>`(?:[^`\\]|\\.)*`)
    |(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<symbol>\*\*|[<>=!]=|[-+*/:^~()<>=!&|,])
    |(?P<other>\S))""",
    re.VERBOSE | re.DOTALL,
)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_BINDING = {"|": 1, "&": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6}
_BINDING |= {":": 7, "^": 9}
_PREFIX_BINDING = {"!": 3, "+": 8, "-": 8}
_TRUTHS = {"TRUE": "TRUE", "True": "TRUE", "FALSE": "FALSE", "False": "FALSE"}


class Node(NamedTuple):
    """A name, number, text, truth, dot, call, keyword, group, prefix, infix or sum.

    A sum holds all its operands side by side, with one sign for each in `value`, so that a formula
    of thousands of terms stays shallow.
    """

    kind: str
    value: str
    parts: tuple["Node", ...] = ()


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


@lru_cache(maxsize=128)
def parse_formula(text: str) -> tuple[Node | None, Node]:
    """The left side, if there is one, and the right side."""
    parser = _Parser(text)
    if not any(token.text == "~" for token in parser.tokens):
        raise FormulaError(f"The formula {text[:60]!r} has no '~'. Write it as 'y ~ a + b'.")
    left = None if parser.ahead.text == "~" else parser.expression()
    parser.expect("~")
    right = parser.expression()
    parser.expect("")
    return left, right


def parse_expression(text: str) -> Node:
    """The tree of one expression, such as `log(x + 1)`."""
    parser = _Parser(text)
    node = parser.expression()
    parser.expect("")
    return node


class _Parser:
    """Precedence climbing over a list of tokens."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise FormulaError(
                f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}. "
                "Use '.' for all the columns."
            )
        self.text = text
        self.tokens: list[_Token] = []
        for match in _TOKEN.finditer(text.rstrip()):
            kind = str(match.lastgroup)
            word = "^" if match[kind] == "**" else match[kind]
            self.tokens.append(_Token(kind, word, match.start(kind)))
            if kind == "other":
                raise self.unexpected(self.tokens[-1])
        self.tokens = [_Token("end", "", len(text)), *reversed(self.tokens)]

    @property
    def ahead(self) -> _Token:
        return self.tokens[-1]

    def accept(self, text: str) -> bool:
        found = self.ahead.text == text
        if found:
            self.tokens.pop()
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(self.ahead)

    def unexpected(self, token: _Token) -> FormulaError:
        if token.kind == "end":
            return FormulaError(
                f"The formula ends too early, after {self.text[-30:]!r}. "
                "Complete the last term and close every parenthesis."
            )
        return FormulaError(
            f"The formula has an unexpected {token.text[:30]!r} at character {token.start + 1}, in "
            f"{self.text[max(0, token.start - 20) : token.start + 20]!r}. Join terms with '+', and "
            "put a name that has spaces or symbols between backticks."
        )

    def expression(self, floor: int = 0, depth: int = 0) -> Node:
        node = self.operand(depth)
        while (binding := _BINDING.get(self.ahead.text, 0)) > floor:
            depth += 1
            if binding == _BINDING["+"]:
                node = self.sum(node, depth)
            else:
                operator = self.tokens.pop().text
                right = self.expression(binding - (operator == "^"), depth)
                node = Node("infix", operator, (node, right))
        return node

    def sum(self, first: Node, depth: int) -> Node:
        signs, parts = ["+"], [first]
        while self.ahead.text in ("+", "-"):
            signs.append(self.tokens.pop().text)
            parts.append(self.expression(_BINDING["+"], depth))
        return Node("sum", "".join(signs), tuple(parts))

    def operand(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise _too_deep()
        kind, text, _ = self.ahead
        if kind in ("symbol", "end") and text != "(" and text not in _PREFIX_BINDING:
            raise self.unexpected(self.ahead)
        self.tokens.pop()
        if kind == "number":
            return Node("number", _number_text(text))
        if kind in ("quoted", "text"):
            content = re.sub(r"\\([\\`'\"])", r"\1", text[1:-1])
            return Node("name" if kind == "quoted" else "text", content)
        if kind == "name":
            return self.word(text, depth)
        if text in _PREFIX_BINDING:
            return Node("prefix", text, (self.expression(_PREFIX_BINDING[text], depth + 1),))
        inner = self.expression(0, depth + 1)
        self.expect(")")
        return _shallow(Node("group", "", (inner,)))

    def word(self, text: str, depth: int) -> Node:
        if self.accept("("):
            arguments = [self.argument(depth + 1)]
            while self.accept(","):
                arguments.append(self.argument(depth + 1))
            self.expect(")")
            return _shallow(Node("call", text, tuple(arguments)))
        if text in _TRUTHS:
            return Node("truth", _TRUTHS[text])
        return Node("dot" if text == "." else "name", text)

    def argument(self, depth: int) -> Node:
        if self.ahead.kind == "name" and self.tokens[-2].text == "=":
            keyword = self.tokens.pop().text
            self.tokens.pop()
            return Node("keyword", keyword, (self.expression(0, depth),))
        return self.expression(0, depth)


def _shallow(node: Node) -> Node:
    """Chains such as `a*b*c` deepen the tree without deepening the parser, so measure the tree."""
    level = [node]
    for _ in range(MAX_DEPTH + 1):
        level = [part for member in level for part in member.parts]
        if not level:
            return node
    raise _too_deep()


def _too_deep() -> FormulaError:
    return FormulaError(
        f"The formula nests over {MAX_DEPTH} levels deep. Compute that part as a column first."
    )


def _number_text(text: str) -> str:
    """The shorter of the fixed and the scientific spelling, with every digit that matters."""
    number = float(text)
    if not np.isfinite(number):
        raise FormulaError(f"The number {text[:30]} in the formula is too large. Rescale it.")
    fixed = np.format_float_positional(number, trim="-")
    return min(fixed, np.format_float_scientific(number, trim="-"), key=len)


def spell(node: Node) -> str:
    """Text that parses back to the same tree."""
    kind, value = node.kind, node.value
    parts = [spell(part) for part in node.parts]
    if kind == "name":
        is_bare = re.fullmatch(_NAME, value) and value != "." and value not in _TRUTHS
        return value if is_bare else _quote(value, "`")
    if kind == "text":
        return _quote(value, '"')
    if kind in ("call", "group"):
        return f"{value}({', '.join(parts)})"
    if kind == "keyword":
        return f"{value} = {parts[0]}"
    if kind == "sum":
        return "".join(f" {sign} {part}" for sign, part in zip(value, parts, strict=True))[3:]
    if kind == "infix":
        return (value if value in "/^:" else f" {value} ").join(parts)
    return value + "".join(parts)


def _quote(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
