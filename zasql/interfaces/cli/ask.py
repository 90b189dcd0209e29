"""The commands that print an answer: `ask` and `check`."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zasql.core.errors import InputError
from zasql.core.files import replacing
from zasql.interfaces.cli.common import command, print_json

if TYPE_CHECKING:
    from zasql.api import Connection
    from zasql.core.answer import Answer

_EXIT_STATUS = {"answered": 0, "failed": 1, "needs_clarification": 3, "unanswerable": 4}

_csv_option = click.option(
    "--csv",
    "csv_path",
    metavar="FILE",
    help="Write every row, however many, to a CSV file; - is standard output.",
)


@command("ask")
@click.argument("database")
@click.argument("question")
@click.option("--evidence", default="", help="What you know and the schema does not say.")
@click.option("--show-prompt", is_flag=True, help="Print the prompt on standard error.")
@_csv_option
def ask(
    database: str,
    question: str,
    evidence: str,
    show_prompt: bool,
    csv_path: str | None,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    """Answer a question."""
    from zasql.api import connect
    from zasql.interfaces.output.controls import for_a_screen

    _check_destination(csv_path, as_json)
    with connect(database, **settings) as connection:
        answer = connection.ask(question, evidence)
        if show_prompt:
            click.echo(for_a_screen(answer.prompt) + "\n", err=True)
        _deliver(answer, connection, csv_path, as_json)


@command("check")
@click.argument("database")
@click.argument("sql")
@_csv_option
def check(
    database: str, sql: str, csv_path: str | None, settings: dict[str, Any], as_json: bool
) -> None:
    """Guard, check and run a query, with no chat model."""
    from zasql.api import connect

    _check_destination(csv_path, as_json)
    with connect(database, **settings) as connection:
        _deliver(connection.check(sql), connection, csv_path, as_json)


def _check_destination(csv_path: str | None, as_json: bool) -> None:
    if csv_path == "-" and as_json:
        raise InputError("--json and --csv - both want standard output. Give --csv a file.")
    if csv_path not in (None, "-") and Path(str(csv_path)).suffix.lower() not in (".csv", ".txt"):
        # So that a slip of the fingers cannot replace a database.
        raise InputError(f"--csv takes a file that ends in .csv or .txt, not {csv_path}.")


def _deliver(
    answer: "Answer", connection: "Connection", csv_path: str | None, as_json: bool
) -> None:
    from rich.console import Console

    from zasql.interfaces.output import print_answer

    if csv_path and answer.columns:
        _export(answer, connection, csv_path)
    if as_json:
        print_json(answer.to_dict())
    else:
        aside = csv_path == "-" or answer.status == "failed"
        print_answer(answer, Console(stderr=True) if aside else None)
    sys.exit(_EXIT_STATUS[answer.status])


def _export(answer: "Answer", connection: "Connection", path: str) -> None:
    from zasql.interfaces.output import write_csv

    with ExitStack() as stack:
        rows: Iterable[Sequence[object]] = answer.rows
        if answer.truncated and answer.sql:
            rows = stack.enter_context(connection.database.stream(answer.sql)).rows
        if path == "-":
            write_csv(answer.columns, rows, sys.stdout)
            return
        try:
            with (
                replacing(Path(path)) as draft,
                draft.open("w", encoding="utf-8", newline="") as file,
            ):
                write_csv(answer.columns, rows, file)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
