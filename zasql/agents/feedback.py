"""Puts what a message said about the last answer into the log."""

from contextlib import suppress

from zasql.core.errors import InputError
from zasql.core.turn import Turn
from zasql.memory.log import Log


def log_judgement(log: Log, judged: Turn, comment: str, *, right: bool, trusted: bool) -> str:
    """Returns a sentence for the user. If the log refuses, their question is still answered."""
    try:
        log.judge(judged.answer_id, comment, right=right, trusted=trusted)
    except InputError as refusal:
        return f"The feedback was not logged. {refusal}"
    if right and judged.corrects and judged.sql:
        # A failure teaches more beside the query that put it right.
        with suppress(InputError):
            log.judge(judged.corrects, sql=judged.sql, trusted=trusted)
    return f"Logged the last answer as {'right' if right else 'wrong'}."
