"""`zasql prepare`."""

from dataclasses import asdict
from typing import Any

import click

from zasql.core.wording import several
from zasql.interfaces.cli.common import command, print_json


@command("prepare")
@click.argument("database")
def prepare(database: str, settings: dict[str, Any], as_json: bool) -> None:
    """Build or refresh the described schema and the value index.

    Questions work without it; it saves the first ones the wait. It resumes where it was stopped.
    """
    from zasql.api import connect

    with connect(database, **settings) as connection:
        done = connection.prepare()
    if as_json:
        print_json({"status": "prepared", **asdict(done)})
    else:
        click.echo(
            f"Prepared {several(done.tables, 'table')}; described {done.described:,} "
            f"with {done.usage.total_tokens:,} tokens."
        )
