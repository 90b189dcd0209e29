"""The rules, executable: faults of a query that the data bears out."""

from zasql.tools.checks.checker import Checker

__all__ = ["Checker"]
