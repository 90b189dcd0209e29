"""Words that need quotes to be a name, because the engine or the parser reads them as syntax."""

from sqlglot.dialects import MySQL

from zasql.core.catalog import Dialect

_EVERYWHERE = """
    all alter and any array as asc between by case cast check collate column constraint create cross
    current_date current_time current_timestamp current_user default delete desc distinct drop else
    end except exists false fetch for foreign from full glob grant group having ilike in inner
    insert intersect interval into is isnull join lateral left like limit natural not notnull null
    offset on or order outer over primary qualify references regexp returning revoke right rlike
    rollback select set some table then to true union unique update using values when where window
    with xor connect_by_root describe if partitioned_by tablesample uncache
"""
_SQLITE = "add autoincrement commit deferrable escape index nothing raise transaction"
_POSTGRES = """
    analyse analyze asymmetric authorization binary both collation concurrently current_catalog
    current_role current_schema deferrable do freeze initially leading localtime localtimestamp only
    overlaps placing session_user similar symmetric system_user trailing user variadic
    verbose
"""
_DUCKDB = """
    anti asof at force install lambda pivot pivot_longer pivot_wider positional semi show summarize
    unpack unpivot columns generated map struct try_cast tuple
"""
_MARIADB = "charset current_role page_checksum parse_vcol_expr portion stats_persistent"

RESERVED_WORDS: dict[Dialect, frozenset[str]] = {
    "sqlite": frozenset(f"{_EVERYWHERE} {_SQLITE}".split()),
    "postgres": frozenset(f"{_EVERYWHERE} {_POSTGRES}".split()),
    "duckdb": frozenset(f"{_EVERYWHERE} {_POSTGRES} {_DUCKDB}".split()),
    "mysql": frozenset(f"{_EVERYWHERE} {_MARIADB}".split()).union(
        MySQL.generator_class.RESERVED_KEYWORDS
    ),
}
