"""Makes a SELECT read the tables that its columns are in, joined along their keys."""

from itertools import chain

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from zasql.core.catalog import ColumnRef, Table
from zasql.database.names import quote, table_sql
from zasql.database.query import Edit, Query, span
from zasql.database.words import words
from zasql.tools.checks.trees import conjuncts
from zasql.tools.mend.keys import Link, key_graph
from zasql.tools.mend.names import is_stray


def rejoin(query: Query, scope: Scope, question: str) -> list[Edit]:
    """No edits where the SELECT is sound, or too unusual to be sure of."""
    select = scope.expression
    if not isinstance(select, exp.Select):
        return []
    sources = {
        table.id: source
        for source in query.sources(scope).values()
        if isinstance(source, exp.Table) and (table := query.table_of(source))
    }
    joins: list[exp.Join] = select.args.get("joins") or []
    if len(sources) != len(joins) + 1 or not all(map(_equates_columns, joins)):
        return []
    homes = _homes(query, scope, sources)
    if homes is None:
        return []
    used = [table.id for _, table in homes]
    # A table that is only joined can still filter rows, if the question speaks of it.
    asked = set(words(question))
    kept = [it for it in sources if it in used or select.is_star or asked & set(words(it))]
    wanted = list(dict.fromkeys([*kept, *used])) or list(sources)
    written = _written_links(query, joins)
    links = _connect(query, wanted, written)
    if links is None:
        return []

    dialect = query.catalog.dialect
    tables = [_table(query, it) for it in (wanted[0], *(link.end for link in links))]
    aliases = {
        table.id: quote(
            sources[table.id].alias_or_name if table.id in sources else table.name, dialect
        )
        for table in tables
    }
    edits = [
        Edit(*span(column), f"{aliases[table.id]}.{query.text[slice(*span(column.this))]}")
        for column, table in homes
        if (is_stray(query, column) if column.table else _is_ambiguous(column, tables))
    ]
    conditions = sum(len(conjuncts(join.args["on"])) for join in joins)
    is_sound = conditions == len({pair for link in written for pair in link.pairs})
    if not (is_sound and set(aliases) == set(sources) and set(links) <= set(written)):
        clause = _from_clause(query, tables, links, aliases)
        edits.append(Edit(*_extent([select.args["from_"], *joins]), clause))
    return edits


def _equates_columns(join: exp.Join) -> bool:
    condition = join.args.get("on")
    if condition is None or condition.find(exp.Paren):
        return False
    return all(
        isinstance(part, exp.EQ)
        and all(isinstance(it, exp.Column) for it in part.iter_expressions())
        for part in conjuncts(condition)
    )


def _homes(
    query: Query, scope: Scope, sources: dict[str, exp.Table]
) -> list[tuple[exp.Column, Table]] | None:
    """The table of each column outside the joins; None if one is nowhere within reach."""
    homes = []
    for column in scope.expression.find_all(exp.Column):
        join = column.find_ancestor(exp.Join)
        if join is not None and join.parent is scope.expression:
            continue
        if query.scope_of(column) is scope and is_stray(query, column):
            nearby = [*sources, *(path[-1].end for path in key_graph(query.catalog).paths(sources))]
            having = [table for it in nearby if (table := _table(query, it)).column(column.name)]
            if not having:
                return None
            hint = words(column.table)
            homes.append((column, next((it for it in having if words(it.name) == hint), having[0])))
        else:
            owner = query.owner(column)
            homes += [(column, _table(query, it)) for it in sources if sources[it] is owner]
    return homes


def _written_links(query: Query, joins: list[exp.Join]) -> list[Link]:
    """The query's own conditions that follow a key, or join tables that no keys connect."""
    graph = key_graph(query.catalog)
    pairs: dict[tuple[str, str], set[frozenset[ColumnRef]]] = {}
    for condition in (part for join in joins for part in conjuncts(join.args["on"])):
        left, right = query.origin(condition.this), query.origin(condition.expression)
        if left and right and left.table != right.table:
            pair = frozenset({left, right})
            connected = any(path[-1].end == right.table for path in graph.paths([left.table]))
            if graph.is_key(pair) or not connected:
                for ends in ((left.table, right.table), (right.table, left.table)):
                    pairs.setdefault(ends, set()).add(pair)
    return [Link(*ends, frozenset(equal)) for ends, equal in pairs.items()]


def _connect(query: Query, wanted: list[str], written: list[Link]) -> list[Link] | None:
    """Joins that reach every wanted table from the first, taking the query's own where it can."""
    reached, links = [wanted[0]], []
    while missing := set(wanted) - set(reached):
        own = ([it] for it in written if it.start in reached)
        paths = chain(own, key_graph(query.catalog).paths(reached, written))
        path = next((path for path in paths if path[-1].end in missing), None)
        if path is None:
            return None
        reached += [link.end for link in path]
        links += path
    return links


def _from_clause(
    query: Query, tables: list[Table], links: list[Link], aliases: dict[str, str]
) -> str:
    dialect = query.catalog.dialect

    def source(table: Table) -> str:
        name, alias = table_sql(table, dialect), aliases[table.id]
        return name if alias.lower() == quote(table.name, dialect).lower() else f"{name} AS {alias}"

    def equality(pair: frozenset[ColumnRef]) -> str:
        return " = ".join(f"{aliases[it.table]}.{quote(it.column, dialect)}" for it in sorted(pair))

    clause = source(tables[0])
    for table, link in zip(tables[1:], links, strict=True):
        clause += f" JOIN {source(table)} ON {' AND '.join(sorted(map(equality, link.pairs)))}"
    return clause


def _extent(nodes: list[exp.Expr]) -> tuple[int, int]:
    spans = [span(name) for node in nodes for name in node.find_all(exp.Identifier)]
    return min(start for start, _ in spans), max(end for _, end in spans)


def _is_ambiguous(column: exp.Column, tables: list[Table]) -> bool:
    return sum(table.column(column.name) is not None for table in tables) > 1


def _table(query: Query, table_id: str) -> Table:
    table = query.catalog.table(table_id)
    assert table is not None
    return table
