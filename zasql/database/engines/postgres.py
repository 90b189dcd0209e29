"""PostgreSQL."""

import json
from collections.abc import Hashable

from sqlalchemy import URL

from zasql.core.catalog import Table
from zasql.database.engines.base import Fetch, Inventory, Session, require_driver
from zasql.database.engines.listing import Listing, Place
from zasql.database.engines.server import ServerEngine
from zasql.database.names import table_sql

_RELATIONS = """
    SELECT c.*, c.xmin AS version, n.nspname
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition AND c.relispopulated
        AND n.nspname !~ '^pg_|^information_schema$' AND has_schema_privilege(n.oid, 'USAGE')
"""
_TABLES = f"""
    SELECT c.oid, c.nspname, c.relname,
        CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' ELSE 'table' END,
        d.description,
        (SELECT sum(CASE WHEN p.reltuples > 0 THEN p.reltuples
                -- Never analysed: guess from the size on disk.
                ELSE pg_relation_size(p.oid) / nullif(8 * p.relnatts + 28, 0) END)::bigint
            FROM unnest(CASE c.relkind
                WHEN 'p' THEN ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid) WHERE isleaf)
                ELSE ARRAY[c.oid] END) AS part
            JOIN pg_class p ON p.oid = part AND p.relkind IN ('r', 'm')),
        CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END
    FROM ({_RELATIONS}) c
    LEFT JOIN pg_description d
        ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
    -- What an extension brings, such as pg_stat_statements, is not the user's data.
    WHERE NOT EXISTS (SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
"""
# One row a table: a row a column would take several times as long to read.
_COLUMNS = f"""
    SELECT c.oid, (
        SELECT json_agg(json_build_array(a.attnum, a.attname, a.atttypid::bigint,
            format_type(a.atttypid, a.atttypmod), NOT a.attnotnull,
            CASE WHEN a.attgenerated <> '' THEN (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
                WHERE adrelid = c.oid AND adnum = a.attnum) END) ORDER BY a.attnum)
        FROM pg_attribute a
        WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            AND has_column_privilege(c.oid, a.attnum, 'SELECT'))
    FROM ({_RELATIONS}) c
"""
_COMMENTS = """
    SELECT objoid, objsubid, description FROM pg_description
    WHERE classoid = 'pg_class'::regclass AND objsubid > 0
"""
_OWN_TYPES = """
    SELECT t.oid,
        CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE 'struct' END,
        ARRAY(SELECT enumlabel::text FROM pg_enum
            WHERE enumtypid IN (t.oid, t.typbasetype) ORDER BY enumsortorder)
    FROM pg_type t LEFT JOIN pg_class c ON c.oid = t.typrelid
    WHERE t.typtype IN ('d', 'e') OR c.relkind = 'c'
"""
_KEYS = """
    SELECT conrelid, conkey, confrelid, confkey FROM pg_constraint
    WHERE contype IN ('p', 'f') ORDER BY oid
"""
# Only a volatile function can change anything. Some stable ones run SQL that is passed as text, or
# show the server's own state.
_FUNCTIONS = """
    SELECT DISTINCT proname, unsafe FROM (
        SELECT proname,
            proname !~ '^pg_.*_size$' AND (provolatile = 'v'
                OR proname ~ '^(pg_|crosstab|connectby$|xpath_table$|current_setting$)|_to_xml')
                AS unsafe,
            proname ~ '^(pg_.*_size$|to_reg|has_.*_privilege$|format_type$)|_description$'
                OR provolatile = 's' AND p.oid >= 16384 AND lanname NOT IN ('c', 'internal')
                AS reading
        FROM pg_proc p JOIN pg_language l ON l.oid = prolang
        WHERE prokind = 'f'
            AND format_type(prorettype, NULL) !~ '^(internal|trigger|event_trigger|.*_handler)$'
            AND proname !~ '^(random(_normal)?|clock_timestamp|timeofday|array_(sample|shuffle)'
                '|gen_random_uuid|uuid_generate_.*|uuidv[47]'
                '|pg_(typeof|size_pretty|column_size|input_is_valid))$'
    ) functions WHERE unsafe OR reading
"""
_SCHEMA_VERSION = f"""
    SELECT count(*), sum(hashtext(version::text)), current_schemas(false)::text FROM (
        SELECT version FROM ({_RELATIONS}) c
        UNION ALL SELECT a.xmin FROM pg_attribute a JOIN ({_RELATIONS}) c ON c.oid = a.attrelid
        UNION ALL SELECT xmin FROM pg_constraint
        UNION ALL SELECT xmin FROM pg_description WHERE objoid >= 16384
        UNION ALL SELECT xmin FROM pg_proc WHERE oid >= 16384
        UNION ALL SELECT xmin FROM pg_enum
        UNION ALL SELECT xmin FROM pg_rewrite
        UNION ALL SELECT xmin FROM pg_namespace WHERE nspname !~ '^pg_'
        UNION ALL SELECT xmin FROM pg_auth_members
    ) versions
"""
_PRIVILEGES = f"""
    SELECT 'administer the server' FROM pg_roles WHERE rolname = current_user AND rolsuper
    UNION ALL SELECT 'change tables' WHERE EXISTS (SELECT FROM ({_RELATIONS}) c
        WHERE has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE'))
    UNION ALL SELECT 'read the server''s files' WHERE pg_has_role('pg_read_server_files', 'USAGE')
"""


class Postgres(ServerEngine):
    dialect = "postgres"
    driver = "postgresql+psycopg"

    def __init__(self, url: URL):
        require_driver("psycopg", "postgres")
        super().__init__(url)

    def connect(self) -> Session:
        from zasql.database.engines.postgres_session import PostgresSession

        return PostgresSession(self)

    def schema_version(self, fetch: Fetch) -> Hashable:
        return fetch(_SCHEMA_VERSION)[0]

    def data_version(self, fetch: Fetch) -> Hashable:
        return fetch("SELECT txid_current_snapshot()::text")[0]

    def identity(self, fetch: Fetch) -> str:
        [(may_ask,)] = fetch("SELECT has_function_privilege('pg_control_system()', 'EXECUTE')")
        server = (
            "(pg_control_system()).system_identifier"
            if may_ask
            else "concat(inet_server_addr(), ':', inet_server_port())"
        )
        return str(fetch(f"SELECT concat('postgres:', {server}, '/', current_database())")[0][0])

    def role(self, fetch: Fetch) -> str:
        return str(fetch("SELECT current_user")[0][0])

    def excess_privileges(self, fetch: Fetch) -> list[str]:
        return [privilege for (privilege,) in fetch(_PRIVILEGES)]

    def inventory(self, fetch: Fetch) -> Inventory:
        listing = Listing("postgres", fetch("SELECT current_schemas(false)::text[]")[0][0])
        places = {}
        for oid, schema, name, kind, comment, rows, sql in fetch(_TABLES):
            places[oid] = (schema, name)
            listing.add_table(places[oid], kind, comment=comment, rows=rows, definition=sql)
        names = _add_columns(listing, fetch, places)
        for oid, numbers, target, target_numbers in fetch(_KEYS):
            own = [names.get((oid, number), "") for number in numbers]
            theirs = [names.get((target, number), "") for number in target_numbers or ()]
            if not all(own + theirs):
                continue
            if target:
                listing.add_foreign_key(places[oid], own, places[target], theirs)
            else:
                listing.add_primary_key(places[oid], own)
        functions = fetch(_FUNCTIONS)
        return listing.inventory(
            unsafe=(name for name, unsafe in functions if unsafe),
            reading=(name for name, unsafe in functions if not unsafe),
        )

    def scattered_rows(self, table: Table, count: int) -> str | None:
        if not table.estimated_rows:
            return None
        percent = min(100, 100 * count / table.estimated_rows)
        return f"{table_sql(table, 'postgres')} TABLESAMPLE SYSTEM ({percent}) REPEATABLE (0)"


def _add_columns(
    listing: Listing, fetch: Fetch, places: dict[int, Place]
) -> dict[tuple[int, int], str]:
    """Returns the columns' names by table and number, which is how keys refer to them."""
    comments = {(oid, number): text for oid, number, text in fetch(_COMMENTS)}
    own_types = {oid: (base, tuple(labels)) for oid, base, labels in fetch(_OWN_TYPES)}
    names = {}
    for oid, columns in fetch(_COLUMNS):
        if not columns or oid not in places:
            continue
        for number, name, type_oid, declared, nullable, formula in json.loads(columns):
            names[oid, number] = name
            base, labels = own_types.get(type_oid, (None, ()))
            comment = comments.get((oid, number))
            listing.add_column(
                places[oid],
                name,
                declared,
                nullable,
                comment,
                formula,
                base_type=base,
                labels=labels,
            )
    return names
