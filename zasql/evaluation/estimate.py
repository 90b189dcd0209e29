"""A rough idea of a job's tokens, before any is spent."""

from collections.abc import Sequence

from zasql.core.catalog import Catalog
from zasql.core.settings import Settings
from zasql.models.profiles import Profile

# Typical sizes, in tokens.
_COLUMN = 10
_DESCRIPTION = 14
_VALUE = 3
_INSTRUCTIONS = 200
_RULES = 500
_REPLY = 300


def describe_cost(
    catalogs: Sequence[tuple[Catalog, int]], runs: Sequence[Settings], profile: Profile
) -> str:
    """`catalogs` holds each database's catalog and the number of questions about it."""
    least = most = 0
    for settings in runs:
        once = sum(n * _sample_tokens(catalog, settings, profile) for catalog, n in catalogs)
        fewest = settings.threshold if settings.stop_rule == "threshold" else 2
        least += once * min(fewest, settings.max_samples)
        most += once * settings.max_samples
    spread = f", and {_rough(most)} if they never do" if most > least else ""
    return (
        f"Estimate: {_rough(least)} tokens{' if samples always agree' if spread else ''}{spread}. "
        f"The job stops at {runs[0].job_tokens:,} (job_tokens); cached replies are free."
    )


def _sample_tokens(catalog: Catalog, settings: Settings, profile: Profile) -> int:
    columns = sum(len(table.columns) for table in catalog.tables)
    each = _COLUMN + _DESCRIPTION * settings.descriptions + _VALUE * settings.sample_values
    schema = min(columns * each, settings.schema_tokens)
    rules = _RULES if settings.rules and not profile.brief else 0
    return schema + rules + _INSTRUCTIONS + min(_REPLY, profile.reply_tokens)


def _rough(tokens: int) -> str:
    return f"about {round(tokens, 2 - len(str(tokens))):,}"
