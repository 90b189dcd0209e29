"""Writes S+: each table's DDL, with its descriptions and stored values as comments."""

from zasql.core.catalog import Catalog, Column, ColumnRef, Dialect, ForeignKey, Table, ValueSample
from zasql.core.notes import TableNotes
from zasql.database.names import quote, table_sql, text_literal
from zasql.prompts.library import as_data

_COMMENT_CHARACTERS = 400


def table_text(table: Table, notes: TableNotes, catalog: Catalog, *, brief: bool) -> str:
    dialect = catalog.dialect
    lines = [
        (_column_sql(column, table, dialect), _column_note(column, notes, dialect, brief))
        for column in table.columns
    ]
    if len(table.primary_key) > 1:
        lines.append((f"PRIMARY KEY ({_names(table.primary_key, dialect)})", ""))
    lines += [
        (_key_sql(key, catalog), "inferred, not declared" if key.inferred else "")
        for key in table.foreign_keys + notes.inferred_keys
    ]
    # What the database's owner wrote outranks what a model guessed.
    about = table.comment[:_COMMENT_CHARACTERS] or notes.description.table
    text = [_commented(f"CREATE {table.kind.upper()} {table_sql(table, dialect)} (", about)]
    for number, (sql, note) in enumerate(lines, 1):
        text.append(_commented(f"  {sql}{',' if number < len(lines) else ''}", note))
    return "\n".join([*text, ");"])


def table_outline(table: Table) -> str:
    return f"{table.id}({', '.join(column.name for column in table.columns)})"


def table_name(table: Table, dialect: Dialect) -> str:
    return as_data(table_sql(table, dialect))


def value_text(column: ColumnRef, value: str, dialect: Dialect) -> str:
    return as_data(
        f"{column.table}.{quote(column.column, dialect)} = {text_literal(value, dialect)}"
    )


def sample_text(sample: ValueSample, dialect: Dialect) -> str:
    return ", ".join(
        text_literal(value, dialect) if isinstance(value, str) else str(value)
        for value in sample.values
    )


def _commented(sql: str, note: str) -> str:
    return as_data(f"{sql} -- {note}" if note else sql)


def _names(names: tuple[str, ...], dialect: Dialect) -> str:
    return ", ".join(quote(name, dialect) for name in names)


def _column_sql(column: Column, table: Table, dialect: Dialect) -> str:
    key = " PRIMARY KEY" if table.primary_key == (column.name,) else ""
    required = "" if column.nullable or key else " NOT NULL"
    return f"{quote(column.name, dialect)} {column.type}".strip() + key + required


def _key_sql(key: ForeignKey, catalog: Catalog) -> str:
    dialect, target = catalog.dialect, catalog.table(key.target)
    return (
        f"FOREIGN KEY ({_names(key.columns, dialect)}) REFERENCES "
        f"{table_sql(target, dialect) if target else key.target}"
        f"({_names(key.target_columns, dialect)})"
    )


def _column_note(column: Column, notes: TableNotes, dialect: Dialect, brief: bool) -> str:
    about = column.comment[:_COMMENT_CHARACTERS] or notes.description.columns.get(column.name, "")
    sample = notes.samples.get(column.name)
    if column.enum_labels:
        sample = ValueSample(column.enum_labels, complete=True)
    if sample is None or (brief and (column.kind == "integer" or not sample.values)):
        return about
    if not sample.values:
        values = "Holds no value." if sample.complete else ""
    elif brief:
        values = sample_text(sample, dialect) + ("" if sample.complete else ", ...")
    else:
        values = f"{'All values' if sample.complete else 'Sample'}: {sample_text(sample, dialect)}"
    return f"{about.rstrip('.')}. {values}".strip() if about else values
