"""`zasql values`."""

from dataclasses import asdict
from typing import Any

import click

from zasql.core.catalog import ColumnRef
from zasql.interfaces.cli.common import command, print_json


@command("values")
@click.argument("database")
@click.argument("text")
@click.option("--column", metavar="TABLE.COLUMN", help="Look here first.")
@click.option("--limit", type=click.IntRange(1, 30), default=5, show_default=True)
def values(
    database: str,
    text: str,
    column: str | None,
    limit: int,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    """Find the stored values that TEXT may stand for, best first."""
    from zasql.api import connect
    from zasql.database.names import text_literal
    from zasql.interfaces.output.controls import for_a_screen

    ref = None if column is None else ColumnRef.parse(column)
    with connect(database, **settings) as connection:
        matches = connection.values.find(text, ref, limit)
        dialect = connection.database.dialect
    if as_json:
        print_json({"matches": [asdict(it) | {"column": str(it.column)} for it in matches]})
        return
    for match in matches:
        line = f"{match.score:.2f}  {match.column} = {text_literal(match.value, dialect)}"
        click.echo(for_a_screen(line.replace("\n", "\\n")))
    if not matches:
        click.echo("No stored value is like that.")
