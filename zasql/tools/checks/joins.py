"""How the sources of one SELECT are tied to each other."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from zasql.database.query import Query
from zasql.database.trees import conjuncts


class Field(NamedTuple):
    """A column of one source, both in lower case."""

    source: str
    name: str


class Link(NamedTuple):
    sources: frozenset[str]
    condition: exp.Expr


def expands_rows(join: exp.Join) -> bool:
    """Whether it joins UNNEST, LATERAL or a table function, which draw on the rows before them."""
    source = join.this
    return not isinstance(source, exp.Table | exp.Subquery) or isinstance(source.this, exp.Func)


class Joins:
    def __init__(self, query: Query, scope: Scope):
        self._query = query
        self._scope = scope
        self.sources = query.sources(scope)
        self.tables = {alias: query.table_of(source) for alias, source in self.sources.items()}

    def source_of(self, column: exp.Column) -> str | None:
        """The alias of the source that `column` is read from, if that is one of this SELECT's."""
        owner = self._query.owner(column)
        scope = self._query.scope_of(column)
        # One CTE can be read under several aliases and at several depths: the nearest counts.
        while owner is not None and scope is not None:
            sources = self.sources if scope is self._scope else self._query.sources(scope)
            for alias, source in sources.items():
                if source is owner and column.table.lower() in ("", alias):
                    return alias if scope is self._scope else None
            scope = scope.parent
        return None

    def field(self, node: exp.Expr) -> Field | None:
        if isinstance(node, exp.Column) and (source := self.source_of(node)) is not None:
            return Field(source, node.name.lower())
        return None

    def name(self, alias: str) -> str:
        table = self.tables[alias]
        return table.id if table else alias or "a subquery"

    def node(self, alias: str) -> exp.Expr:
        """The table or subquery in FROM, with its alias."""
        node = next(node for name, node in self._scope.references if name.lower() == alias)
        while isinstance(node.parent, exp.Subquery) and not node.alias:
            node = node.parent
        return node

    def primary_key(self, alias: str) -> set[Field]:
        table = self.tables[alias]
        return {Field(alias, name.lower()) for name in table.primary_key} if table else set()

    @cached_property
    def clauses(self) -> list[exp.Join]:
        return list(self._scope.find_all(exp.Join)) if len(self.sources) > 1 else []

    @cached_property
    def conditions(self) -> list[exp.Expr]:
        """The conjuncts of every ON and of WHERE."""
        wholes = [join.args.get("on") for join in self.clauses]
        wholes.append(self._scope.expression.args.get("where"))
        return [part for whole in wholes for part in conjuncts(whole)]

    def sources_in(self, node: exp.Expr) -> frozenset[str]:
        aliases = map(self.source_of, node.find_all(exp.Column))
        return frozenset(alias for alias in aliases if alias is not None)

    @cached_property
    def links(self) -> list[Link]:
        """Whatever ties several sources together. What cannot be told ties them all."""
        everything = frozenset(self.sources)
        links = [
            Link(everything, join)
            for join in self.clauses
            if join.args.get("using") or join.method or expands_rows(join)
        ]
        for condition in self.conditions:
            columns = list(condition.find_all(exp.Column))
            if len(columns) > 1:
                known = all(self._query.owner(column) is not None for column in columns)
                links.append(Link(self.sources_in(condition) if known else everything, condition))
        return [link for link in links if len(link.sources) > 1]

    def islands(self, without: Link | None = None) -> list[frozenset[str]]:
        """The sets of sources that no link ties to one another, in the order of FROM."""
        island_of = {alias: frozenset({alias}) for alias in self.sources}
        for link in self.links:
            if link is not without:
                merged = frozenset().union(*(island_of[alias] for alias in link.sources))
                island_of.update(dict.fromkeys(merged, merged))
        return list(dict.fromkeys(island_of.values()))

    def fixed_by(self, fields: Iterable[Field], rows_of: Iterable[str] = ()) -> set[str]:
        """The sources that declared keys limit to one row, given these fields and sources' rows."""
        known, fixed = set(fields), set(rows_of)
        while True:
            before = len(known), len(fixed)
            for pair in self._equalities:
                if any(side in known or side.source in fixed for side in pair):
                    known.update(pair)
            fixed.update(
                alias for alias in self.sources if (key := self.primary_key(alias)) and key <= known
            )
            if before == (len(known), len(fixed)):
                return fixed

    @cached_property
    def _equalities(self) -> list[tuple[Field, Field]]:
        return [
            (left, right)
            for condition in self.conditions
            if isinstance(condition, exp.EQ)
            and (left := self.field(condition.this))
            and (right := self.field(condition.expression))
        ]
