"""A query's original text beside its tree: the one way to analyse and edit SQL."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope
from sqlglot.tokenizer_core import Token, TokenType

from zasql.core.catalog import Catalog, ColumnRef, Dialect, Table
from zasql.core.errors import QueryError

MAX_SQL_CHARACTERS = 100_000
MAX_NESTING = 32

# Its warnings quote the SQL, which would otherwise reach the terminal as it is.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_DEPTH_CHANGE = {
    TokenType.L_PAREN: 1,
    TokenType.L_BRACKET: 1,
    TokenType.R_PAREN: -1,
    TokenType.R_BRACKET: -1,
}


class Edit(NamedTuple):
    """Replaces `text[start:end]`."""

    start: int
    end: int
    replacement: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    for start, end, replacement in sorted(set(edits), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def span(node: exp.Expr) -> tuple[int, int]:
    """Where an identifier, literal, star or column stands in the text, quotes included."""
    parts = node.parts if isinstance(node, exp.Column | exp.Table) else [node]
    return parts[0].meta["start"], parts[-1].meta["end"] + 1


@lru_cache(maxsize=64)
def tokenize(text: str, dialect: Dialect) -> tuple[Token, ...]:
    """The words and signs of some SQL, whether or not it parses. Comments are left out."""
    if len(text) > MAX_SQL_CHARACTERS:
        raise QueryError(
            "refused", f"The SQL has {len(text):,} characters; the limit is {MAX_SQL_CHARACTERS:,}."
        )
    try:
        return tuple(sqlglot.tokenize(text, dialect))
    except SqlglotError:
        raise QueryError("invalid", "Syntax error: a quote or comment is never closed.") from None


@lru_cache(maxsize=512)
def parse_statement(text: str, dialect: Dialect) -> exp.Expr:
    """The tree of exactly one statement. It is shared between callers: never change it."""
    tokens = list(tokenize(text, dialect))
    if max(_depths(tokens), default=0) > MAX_NESTING:
        raise QueryError("refused", f"The SQL nests brackets more than {MAX_NESTING} deep.")
    if dialect == "sqlite":
        _read_commas_as_joins(tokens)
        _read_limits_as_numbers(tokens)
    # The parser backtracks, which takes exponential time on long chains of joins without ON.
    parser = sqlglot.Dialect.get_or_raise(dialect).parser(max_nodes=20_000 + 3 * len(tokens))
    try:
        parsed = parser.parse(tokens, text)
    except ParseError as error:
        fault = error.errors[0] if error.errors else {}
        if str(fault.get("description")).startswith("Maximum"):  # nodes, or depth of recursion
            raise QueryError("refused", "The SQL is nested too deeply to analyse.") from None
        raise QueryError(
            "invalid",
            f"Syntax error near {fault.get('highlight')!r} on line {fault.get('line')}.",
        ) from None
    except Exception:  # noqa: BLE001  (malformed calls make the parser raise all sorts)
        raise QueryError("invalid", "Syntax error in the arguments of a function.") from None
    statements = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
    if len(statements) != 1:
        raise QueryError("refused", f"Expected one SQL statement, found {len(statements)}.")
    return statements[0]


def _depths(tokens: Iterable[Token]) -> Iterable[int]:
    return accumulate(_DEPTH_CHANGE.get(token.token_type, 0) for token in tokens)


def _read_commas_as_joins(tokens: list[Token]) -> None:
    """SQLite allows `FROM t, u ON ...`, which the parser knows only with the word JOIN."""
    comma_at_depth: dict[int, int] = {}
    for at, (token, depth) in enumerate(zip(tokens, _depths(tokens), strict=True)):
        if token.token_type is TokenType.COMMA:
            comma_at_depth[depth] = at
        elif token.token_type in (TokenType.FROM, TokenType.JOIN, TokenType.L_PAREN):
            comma_at_depth.pop(depth, None)
        elif token.token_type in (TokenType.ON, TokenType.USING) and depth in comma_at_depth:
            tokens[comma_at_depth.pop(depth)] = Token(TokenType.JOIN, "JOIN")


def _read_limits_as_numbers(tokens: list[Token]) -> None:
    """The parser takes the sign in `LIMIT 2 - n % 2` for percent, so it gets another operator."""
    limit_depths: set[int] = set()
    for at, (token, depth) in enumerate(zip(tokens, _depths(tokens), strict=True)):
        if token.token_type is TokenType.LIMIT:
            limit_depths.add(depth)
        elif token.token_type is TokenType.R_PAREN:
            limit_depths.discard(depth + 1)
        elif token.token_type is TokenType.MOD and depth in limit_depths:
            tokens[at] = Token(TokenType.STAR, "*")


@dataclass(frozen=True, eq=False)
class Query:
    text: str
    tree: exp.Expr
    catalog: Catalog

    @classmethod
    def parse(cls, text: str, catalog: Catalog) -> "Query":
        return cls(text, parse_statement(text, catalog.dialect), catalog)

    def edited(self, edits: Iterable[Edit]) -> "Query":
        """The query with these edits, which must not overlap; the rest of its text is untouched."""
        return Query.parse(apply_edits(self.text, edits), self.catalog)

    @property
    def tokens(self) -> tuple[Token, ...]:
        return tokenize(self.text, self.catalog.dialect)

    @cached_property
    def scopes(self) -> list[Scope]:
        """Every SELECT and set operation, innermost first."""
        try:
            return traverse_scope(self.tree)
        except SqlglotError as error:
            raise QueryError("invalid", f"{error}.") from None

    @cached_property
    def tables(self) -> frozenset[str]:
        """Ids of the catalog's tables that the query reads."""
        found = (
            self.table_of(source)
            for scope in self.scopes
            for source in self.sources(scope).values()
        )
        return frozenset(table.id for table in found if table)

    def scope_of(self, node: exp.Expr) -> Scope | None:
        """The innermost scope around `node`."""
        ancestor: exp.Expr | None = node
        while ancestor is not None:
            if scope := self._scopes_by_node.get(id(ancestor)):
                return scope
            ancestor = ancestor.parent
        return None

    def sources(self, scope: Scope) -> dict[str, exp.Table | Scope]:
        """What a scope's FROM clause reads, in order, by lower-cased alias."""
        ctes = {name.lower(): cte for name, cte in scope.cte_sources.items()}
        found: dict[str, exp.Table | Scope] = {}
        for alias, node in scope.references:
            source = scope.sources.get(alias)
            if isinstance(node, exp.Table) and not node.db:
                source = ctes.get(node.name.lower(), source)
            if source is not None:
                found[alias.lower()] = source
        return found

    def table_of(self, source: exp.Table | Scope) -> Table | None:
        """The catalog's table behind a source, unless it is a subquery, a CTE or unknown."""
        if isinstance(source, Scope):
            return None
        return self.catalog.table(source.name, source.db or None)

    def owner(self, column: exp.Column) -> exp.Table | Scope | None:
        """The source that `column` is read from, looking outwards from a correlated subquery."""
        scope = self.scope_of(column)
        in_from = False
        while scope is not None:
            found = self._owner_in(scope, column.table, column.name)
            # From inside a CTE or derived table, the subqueries around include that very one.
            if found and not (in_from and isinstance(found, Scope)):
                return found
            in_from = scope.is_cte or scope.is_derived_table
            scope = scope.parent
        return None

    def is_offered(self, column: exp.Column) -> bool:
        """Whether a table or subquery in sight is known to have this column."""
        owner = self.owner(column)
        return owner is not None and self._offers(owner, column.name)

    def origin(self, column: exp.Column) -> ColumnRef | None:
        """The stored column behind `column`, through aliases, subqueries and CTEs.

        None where it is computed, ambiguous or unknown.
        """
        owner = self.owner(column)
        return self._origin_in(owner, column.name) if owner else None

    @cached_property
    def _scopes_by_node(self) -> dict[int, Scope]:
        return {id(scope.expression): scope for scope in self.scopes}

    def _owner_in(self, scope: Scope, alias: str, name: str) -> exp.Table | Scope | None:
        sources = self.sources(scope)
        if alias:
            return sources.get(alias.lower())
        owners = [source for source in sources.values() if self._offers(source, name)]
        merged = any(
            join.method == "NATURAL"
            or name.lower() in [key.name.lower() for key in join.args.get("using") or []]
            for join in scope.expression.args.get("joins") or []
        )
        return owners[0] if len(owners) == 1 or (owners and merged) else None

    def _offers(self, source: exp.Table | Scope, name: str) -> bool:
        if isinstance(source, Scope):
            return self._output(source, name) is not None
        table = self.table_of(source)
        return table is not None and table.column(name) is not None

    def _output(self, scope: Scope, name: str) -> exp.Expr | exp.Table | Scope | None:
        """The expression that a subquery selects as `name`, or the source its star expands."""
        if not isinstance(scope.expression, exp.Query):
            return None
        selected = scope.expression.selects
        names = scope.outer_columns or [item.alias_or_name for item in selected]
        for output_name, item in zip(names, selected, strict=False):
            if output_name.lower() == name.lower():
                return item.unalias()
        for star in (item for item in selected if item.is_star):
            owner = self._owner_in(scope, star.text("table"), name)
            if owner and self._offers(owner, name):
                return owner
        return None

    def _origin_in(self, source: exp.Table | Scope, name: str) -> ColumnRef | None:
        if not isinstance(source, Scope):
            table = self.table_of(source)
            column = table.column(name) if table else None
            return ColumnRef(table.id, column.name) if table and column else None
        # The branches of a set operation can draw one output from different columns.
        if not isinstance(source.expression, exp.Select):
            return None
        output = self._output(source, name)
        if isinstance(output, exp.Column):
            return self.origin(output)
        return self._origin_in(output, name) if isinstance(output, exp.Table | Scope) else None
