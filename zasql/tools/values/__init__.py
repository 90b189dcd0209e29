"""Finds the stored values behind a question's words and a query's literals."""

from zasql.tools.values.grounding import Grounding
from zasql.tools.values.matcher import ValueMatcher

__all__ = ["Grounding", "ValueMatcher"]
