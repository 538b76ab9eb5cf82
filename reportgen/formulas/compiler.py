"""From SQL to Terms. A column has no type of its own: it is read as whatever the formula uses it for."""

import math
import operator
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any

import polars as pl
import sqlglot
from sqlglot import exp

from reportgen import limits
from reportgen.common.wording import quoted
from reportgen.formulas import operations
from reportgen.formulas.terms import ANSWERS, Expression, FormulaError, Kind, Term

Node = Any
_FLAGS = {*operations.COMPARISONS, "and", "or", "not", "between", "in", "is", "like", "ilike", "boolean"}
_MISPLACED = {"number": "a number", "flag": "a condition", "text": "text"}
_ALLOWED = "A formula sees only its own row; docs/reference/own-metrics.md lists what it may use."
_ONE_SIDED_TRIMS = {"LEADING": "ltrim", "TRAILING": "rtrim"}
"""sqlglot parses these as `trim` with a position."""
_HINTS = {"bitwisexor": "Write power(a, b).", "log": "Write ln(x) or log10(x).", "null": "Give a value there."}


def compile_sql(sql: str, answers: Kind) -> Expression:
    tree = _parsed(sql)
    first_pass = _Compiler(answers, ())
    first_pass.term(tree, "number")
    # A column that is a number anywhere is one also where nothing else says so.
    compiler = _Compiler(answers, {name for name, kind in first_pass.used if kind == "number"})
    term = compiler.term(tree, "number")
    return Expression(
        term=term,
        columns=[(name, kind) for name, kind in compiler.used if name not in ANSWERS],
        answers=[(name, kind) for name, kind in compiler.used if name in ANSWERS],
        classes=list(compiler.classes),
    )


def _parsed(sql: str) -> Node:
    if len(sql) > limits.FORMULA_CHARACTERS:
        raise FormulaError(f"it is over the limit of {limits.FORMULA_CHARACTERS:,} characters. Shorten it.")
    depths = accumulate({"(": 1, ")": -1}.get(letter, 0) for letter in sql)
    if max(depths, default=0) > limits.FORMULA_BRACKETS:
        raise FormulaError(f"its brackets are nested past the limit of {limits.FORMULA_BRACKETS}. Simplify it.")
    try:
        tree = sqlglot.parse_one(sql, into=exp.Condition)
    except (sqlglot.errors.SqlglotError, RecursionError, ValueError) as error:
        near = next((fault.get("highlight") for fault in getattr(error, "errors", ())), None)
        place = f" near {quoted(near)}" if near else ""
        raise FormulaError(
            f"it is not a SQL expression on one row{place}. Check its quotes, brackets and `end`."
        ) from None
    if sum(1 for _ in tree.walk()) > limits.FORMULA_TERMS:
        raise FormulaError(f"it is over the limit of {limits.FORMULA_TERMS} terms. Shorten it.")
    return tree


class _Compiler:
    """One pass over a formula, which also collects the columns and the classes that it names."""

    def __init__(self, answers: Kind, numeric: Collection[str]) -> None:
        self.answers = answers
        self.numeric = numeric
        self.used: dict[tuple[str, Kind], None] = {}
        self.classes: dict[str, None] = {}

    def term(self, node: Node, wanted: Kind) -> Term:
        """A condition counts as 1 or 0, and a number as a condition if it is not 0."""
        found = self._term(node.unnest() if node.key == "paren" else node, wanted)
        if found.kind == wanted:
            return found
        if "text" in (found.kind, wanted):
            fix = "Put text in single quotes, and numbers in none."
            raise FormulaError(
                f"{quoted(found.sql)} is {_MISPLACED[found.kind]}, where {_MISPLACED[wanted]} is needed. {fix}"
            )
        if wanted == "flag":
            return _applied(node, wanted, lambda values: values != 0, found)
        number = _applied(node, wanted, lambda flags: flags.cast(pl.Float64), found)
        return replace(number, values=frozenset({0.0, 1.0}), lowest=0.0)

    def kind(self, node: Node) -> Kind | None:
        """Say what a node gives; None for a file's column, if nothing says what it holds."""
        if node.key == "column":
            name = _name(node)
            if name in ("truth", "prediction", "positive"):
                return self.answers
            return "number" if name == "score" or name in self.numeric else None
        if node.key in ("paren", "case", "if", "coalesce", "nullif"):
            return self._shared_kind(_values(node))
        if node.is_string or node.key in ("lower", "upper", "trim") or (node.key == "cast" and _is_text(node)):
            return "text"
        return "flag" if node.key in _FLAGS else "number"

    def _shared_kind(self, nodes: Sequence[Node]) -> Kind | None:
        kinds = set(map(self.kind, nodes))
        by_precedence: list[Kind] = ["number", "flag", "text"]
        return next((kind for kind in by_precedence if kind in kinds), None)

    def _term(self, node: Node, wanted: Kind) -> Term:
        key = node.key
        parts = list(node.iter_expressions())
        if key == "column" and isinstance(node.this, exp.Identifier):
            return self._column(node, "text" if wanted == "text" else "number")
        if key in ("literal", "boolean"):
            return _constant(node)
        if key in operations.ARITHMETIC and _takes(key, len(parts)):
            terms = [self.term(part, "number") for part in parts]
            found = _applied(node, "number", partial(operations.arithmetic, key), *terms)
            failure = "divides by zero" if key in ("div", "mod") else found.failure
            return replace(found, failure=failure, lowest=_lowest(key, terms))
        if key in operations.OF_TEXT and len(parts) == 1:
            kind: Kind = "number" if key == "length" else "text"
            name = _ONE_SIDED_TRIMS.get(str(node.args.get("position")).upper(), key)
            return _applied(node, kind, operations.OF_TEXT[name], self.term(node.this, "text"))
        if key in ("case", "if", "coalesce", "nullif"):
            return self._choice(node, "text" if wanted == "text" else "number")
        if key == "cast":
            return self._cast(node)
        if condition := self._condition(node):
            return _applied(node, "flag", operator.invert, condition) if node.args.get("negate") else condition
        raise FormulaError(f"{quoted(node.sql() or key)} cannot be used. {_HINTS.get(key, _ALLOWED)}")

    def _column(self, node: Node, kind: Kind) -> Term:
        name = _name(node)
        if name == "positive" and self.answers != "class":
            raise FormulaError("this task has no `positive` class. Remove it.")
        if kind == "text" and name in ANSWERS and self.kind(node) == "number":
            kind = "number"
        self.used[name, kind] = None
        failure = "is no number" if name in ANSWERS else "is empty"
        return Term(name, kind, lambda rows: rows.column(name, kind), failure=failure, column=name)

    def _choice(self, node: Node, kind: Kind) -> Term:
        values = [self.term(value, kind) for value in _values(node)]
        if node.key == "nullif":
            equal = self._comparison(node, "eq", node.this, node.expression)
            return replace(_applied(node, kind, operations.unless, values[0], equal), failure="is null")
        if node.key == "coalesce":
            found = _applied(node, kind, operations.coalesce, *values)
        else:
            found = self._branches(node, kind, values)
        known = [value.values for value in values if value.values]
        every = frozenset[float]().union(*known) if len(known) == len(values) else None
        return replace(found, values=every, lowest=min(value.lowest for value in values))

    def _branches(self, node: Node, kind: Kind, values: Sequence[Term]) -> Term:
        """Compile CASE or IF. `values` has one for each branch, and then that of any `else`."""
        tests = [branch.this for branch in node.args.get("ifs") or [node]]
        subject = node.this if node.key == "case" else None
        parts = []
        for test, value in zip(tests, values, strict=False):
            condition = self._comparison(test, "eq", subject, test) if subject else self.term(test, "flag")
            parts += [condition, value]
        parts += values[len(tests) :]
        return replace(_applied(node, kind, operations.branch, *parts), branches=True, failure="has no `else`")

    def _cast(self, node: Node) -> Term:
        if _is_text(node) or node.to.is_type("boolean"):
            return self.term(node.this, "text" if _is_text(node) else "flag")
        is_whole = node.to.is_type(*exp.DataType.INTEGER_TYPES)
        if node.to.is_type("float", "double") or (is_whole and self.kind(node.this) in ("flag", "class")):
            return self.term(node.this, "number")
        raise FormulaError(f"{quoted(node.sql())} cannot be used. Cast to float or text; to round, use floor or round.")

    def _condition(self, node: Node) -> Term | None:
        key = node.key
        subject = node.this
        if key in operations.COMPARISONS:
            return self._comparison(node, key, subject, node.expression)
        if key in ("and", "or", "not"):
            return _applied(
                node, "flag", operations.LOGIC[key], *(self.term(part, "flag") for part in node.iter_expressions())
            )
        if key == "between" and not node.args.get("symmetric"):
            from_low = self._comparison(node, "gte", subject, node.args["low"])
            to_high = self._comparison(node, "lte", subject, node.args["high"])
            return _applied(node, "flag", operator.and_, from_low, to_high)
        if key == "in" and node.expressions:
            matches = (self._comparison(node, "eq", subject, item) for item in node.expressions)
            return _applied(node, "flag", lambda *flags: reduce(operator.or_, flags), *matches)
        if key == "is" and node.expression.key == "null":
            return _applied(node, "flag", pl.Series.is_null, self.term(subject, self._shared_kind([subject]) or "text"))
        if key == "is" and node.expression.key == "boolean":
            return self._comparison(node, "eq", subject, node.expression)
        if key in ("like", "ilike") and node.expression.is_string:
            match = partial(operations.like, node.expression.name, key == "ilike")
            return _applied(node, "flag", match, self.term(subject, "text"))
        return None

    def _comparison(self, node: Node, how: str, a: Node, b: Node) -> Term:
        a, b = (side.unnest() if side.key == "paren" else side for side in (a, b))
        is_equality = how in ("eq", "neq")
        if is_equality and (same := self._same_class(node, a, b) or self._same_class(node, b, a)):
            return same if how == "eq" else _applied(node, "flag", operator.invert, same)
        kind = self._shared_kind([a, b])
        if kind is None:
            kind = "text" if is_equality else "number"
        if kind == "text" and not is_equality and "class" in (self.kind(a), self.kind(b)):
            raise FormulaError(
                f"in {quoted(node.sql())}, classes would be ordered by the alphabet. List them with `in`."
            )
        sides = (self.term(side, "text" if kind == "text" else "number") for side in (a, b))
        return _applied(node, "flag", partial(operations.comparison, how), *sides)

    def _same_class(self, node: Node, answer: Node, other: Node) -> Term | None:
        """Compare an answer with a class, which need not be spelled as the files spell it. None for other operands."""
        if self.kind(answer) != "class":
            return None
        role = _name(answer)
        other_role = _name(other) if self.kind(other) == "class" else None
        if role == "truth" and other_role == "prediction":
            self.used |= {("truth", "class"): None, ("prediction", "class"): None}
            return Term(node.sql(), "flag", lambda rows: rows.is_right())
        if other_role == "positive":
            self.used |= {(role, "class"): None, ("positive", "class"): None}
            return Term(node.sql(), "flag", lambda rows: rows.has_class(role, None))
        if not other.is_number and other.key not in ("literal", "boolean"):
            return None
        name = other.name if other.is_string else other.sql()
        self.used[role, "class"] = None
        self.classes[name] = None
        return Term(node.sql(), "flag", lambda rows: rows.has_class(role, name))


def _applied(node: Node, kind: Kind, function: Callable[..., pl.Series], *parts: Term) -> Term:
    return Term(node.sql(), kind, lambda rows: function(*(part.compute(rows) for part in parts)), parts)


def _constant(node: Node) -> Term:
    if node.is_string or node.key == "boolean":
        constant = pl.Series([node.this])
        return Term(node.sql(), "text" if node.is_string else "flag", lambda rows: constant)
    is_decimal = re.fullmatch(r"\d*\.?\d*(e[-+]?\d+)?", node.this, re.IGNORECASE)
    if not is_decimal or not math.isfinite(float(node.this)):
        raise FormulaError(f"{quoted(node.this)} is not an ordinary number. Correct it.")
    value = float(node.this)
    return Term(node.sql(), "number", lambda rows: pl.Series([value]), values=frozenset({value}), lowest=value)


def _name(column: Node) -> str:
    name = ".".join(part.name for part in column.parts)
    return name.lower() if name.lower() in ANSWERS else name


def _values(node: Node) -> list[Node]:
    """List what a choice may come to."""
    if node.key in ("case", "if"):
        values = [branch.args["true"] for branch in node.args.get("ifs") or [node]]
        otherwise = node.args.get("default") or node.args.get("false")
        return [*values, otherwise] if otherwise else values
    return [node.this, *node.expressions]


def _takes(key: str, count: int) -> bool:
    """sqlglot also reads other dialects' forms, such as log(x) and floor(x, 2), whose meanings vary."""
    if key == "log":
        return count == 2
    if key in ("floor", "ceil"):
        return count == 1
    if key == "round":
        return count <= 2
    return True


def _is_text(cast: Node) -> bool:
    return bool(cast.to.is_type(*exp.DataType.TEXT_TYPES))


def _lowest(key: str, parts: Sequence[Term]) -> float:
    """Return 0 if the result cannot be negative, and else minus infinity."""
    if key == "greatest":
        never_negative = any(part.lowest >= 0 for part in parts)
    elif key in ("add", "mul", "div", "least"):
        never_negative = all(part.lowest >= 0 for part in parts)
    elif key == "pow":
        never_negative = parts[1].values == frozenset({2.0})
    else:
        never_negative = key in ("abs", "sqrt", "exp")
    return 0.0 if never_negative else -math.inf
