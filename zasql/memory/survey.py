"""What the data of one table looked like, and how far that still holds."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from zasql.core.catalog import ValueSample

# A table that was this quick to sample is sampled again at every change; the others after a rest.
_CHEAP_SECONDS = 0.02
_REST_SECONDS = 600


@dataclass(frozen=True)
class Survey:
    samples: Mapping[str, ValueSample]
    version: str | None  # of the data
    taken: float
    seconds: float

    def is_of(self, version: str | None) -> bool:
        return version is not None and version == self.version

    def is_due(self, version: str | None) -> bool:
        has_rested = time.time() - self.taken > _REST_SECONDS
        return not self.is_of(version) and (self.seconds < _CHEAP_SECONDS or has_rested)

    def as_of(self, version: str | None) -> Mapping[str, ValueSample]:
        """Once the data may have changed, no list of values is known to be complete."""
        if self.is_of(version):
            return self.samples
        return {name: ValueSample(it.values, False) for name, it in self.samples.items()}
