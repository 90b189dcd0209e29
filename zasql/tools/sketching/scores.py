"""What the sketcher's numbers mean, for training and for use."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zasql.core.sketch import AGGREGATES, KEYWORDS, ROLES, Keyword
from zasql.models.sketch.network import Array, Verdicts
from zasql.tools.sketching.encoding import Feature

MOST_OUTPUTS = 8
MOST_TABLES = 6
_SETS = 2 ** len(KEYWORDS)
# Row n says which keywords the set numbered n has.
KEYWORD_SETS = (np.arange(_SETS)[:, None] >> np.arange(len(KEYWORDS)) & 1).astype(np.float32)

_EACH = np.cumsum([0, len(AGGREGATES), len(AGGREGATES), 1, len(ROLES)])
_WHOLE = np.cumsum([0, MOST_OUTPUTS, MOST_TABLES, len(KEYWORDS), _SETS])
EACH_WIDTH, WHOLE_WIDTH = int(_EACH[-1]), int(_WHOLE[-1])


class Scores(NamedTuple):
    """A set of outputs or tables scores the sum of its members' scores and that of its size."""

    outputs: Array  # positions by aggregates
    places: Array  # the same: an output with a lower one comes first
    tables: Array  # positions
    roles: Array  # positions by roles
    output_counts: Array  # from one up
    table_counts: Array
    keywords: Array  # for each of KEYWORD_SETS

    @classmethod
    def of(cls, verdicts: Verdicts, keyword_sets: Array = KEYWORD_SETS) -> "Scores":
        outputs, places, tables, roles = (
            verdicts.each[..., start:end] for start, end in pairwise(_EACH)
        )
        output_counts, table_counts, singly, together = (
            verdicts.whole[..., start:end] for start, end in pairwise(_WHOLE)
        )
        keywords = singly @ keyword_sets.T + together
        return cls(outputs, places, tables[..., 0], roles, output_counts, table_counts, keywords)


def set_number(keywords: frozenset[Keyword]) -> int:
    return sum(1 << KEYWORDS.index(it) for it in keywords)


def keyword_set(number: int) -> frozenset[Keyword]:
    return frozenset(it for at, it in enumerate(KEYWORDS) if number >> at & 1)


def possible_outputs(features: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Positions by aggregates: any of a column, and of the star only itself and its count."""
    is_star = features[:, Feature.STAR]
    is_column = ~(is_star | features[:, Feature.QUESTION] | features[:, Feature.TABLE])
    return is_column[:, None] | (is_star[:, None] & np.isin(AGGREGATES, ("", "count")))
