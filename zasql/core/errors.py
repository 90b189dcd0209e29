"""Every error that zasql raises on purpose. Each message is one line that names the cause."""

from typing import Literal


class ZasqlError(RuntimeError):
    """Base of all the others. A RuntimeError, since LangGraph's server hides any other's words."""


class InputError(ZasqlError):
    """A question, file, setting or argument that cannot be used."""


class DatabaseError(ZasqlError):
    """The database cannot be opened or reached."""


QueryFault = Literal["refused", "invalid", "timeout", "too_large"]


class QueryError(ZasqlError):
    """One query did not run; the database is still usable."""

    def __init__(self, fault: QueryFault, message: str, *, without_values: str | None = None):
        super().__init__(message)
        self.fault = fault
        # An engine's message can quote a stored value, which schema-only mode must not pass on.
        self.without_values = without_values or message


class ModelError(ZasqlError):
    """A model cannot be loaded or reached, or refused the request."""


class BudgetError(ZasqlError):
    """A question or a bulk job reached its token budget."""

    def __init__(self, setting: str, limit: int):
        super().__init__(
            f"The next request would pass the budget of {limit:,} tokens; "
            f"the setting {setting} raises it."
        )
        self.setting = setting
