"""The one way to tell whether two queries returned the same thing.

Duplicate rows always count. The names and the order of the columns never do, nor whether a number
came as an integer, a float or a decimal.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from zasql.core.result import Digest, Result, Row
from zasql.database.digest import digest_rows
from zasql.database.ordering import ordering_of
from zasql.database.query import Query


def collect(query: Query, columns: Sequence[str], rows: Iterable[Row], max_rows: int) -> Result:
    """Reads all of `rows`: keeps the first `max_rows`, and a digest of them all."""
    remaining = iter(rows)
    head = tuple(map(tuple, islice(remaining, max_rows + 1)))
    truncated = len(head) > max_rows
    digest = digest_rows(chain(head, remaining), len(columns))
    return Result(tuple(columns), head[:max_rows], truncated, ordering_of(query, columns), digest)


def same_result(a: Result, b: Result) -> bool:
    """Whether two samples vote for the same answer.

    Once either query orders its rows, the other's must be in that order too: a query that forgot
    its ORDER BY gives another answer. Tied rows may come in any order.
    """
    if len(a.columns) != len(b.columns):
        return False
    first, second = _digest(a), _digest(b)
    if first is None or second is None or not same_rows(first, second):
        return False
    if a.ordering is None and b.ordering is None:
        return True
    return (
        same_rows(first, second, in_order_of=_sorted_columns(a))
        or same_rows(second, first, in_order_of=_sorted_columns(b))
        or _sorted_alike(a, b)
    )


def same_rows(a: Digest, b: Digest, *, in_order_of: Iterable[int] = ()) -> bool:
    """Whether `b` has the rows of `a`, with the columns `in_order_of` running as they do in `a`."""
    if a.row_count != b.row_count:
        return False
    if a.row_count == 0:
        return True
    in_order = Counter((a.contents[i], a.sequences[i]) for i in set(in_order_of))
    offered = Counter(zip(b.contents, b.sequences, strict=True))
    return sorted(a.contents) == sorted(b.contents) and in_order <= offered


def _digest(result: Result) -> Digest | None:
    if result.digest or result.truncated:
        return result.digest
    return digest_rows(result.rows, len(result.columns))


def _sorted_columns(result: Result) -> Iterable[int]:
    """The columns that fix the order. Without the sort keys in sight, ties cannot be seen."""
    positions = result.ordering and result.ordering.positions
    return positions or range(len(result.columns))


def _sorted_alike(a: Result, b: Result) -> bool:
    """The same rows, sorted by the same keys, can differ only in ties, seen or not."""
    if not (a.ordering and a.ordering.keys and b.ordering and b.ordering.keys):
        return False
    # Further keys of one query only break the other's ties.
    return all(x == y for x, y in zip(a.ordering.keys, b.ordering.keys, strict=False))
