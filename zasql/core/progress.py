"""How long work tells a person what it is doing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Notices and bars on stderr. Bars appear only on a terminal or in a notebook."""

    def notice(self, text: str) -> None:
        """Something the person should read, such as the size of a download."""
        from tqdm.auto import tqdm

        tqdm.write(text, file=sys.stderr)

    @contextmanager
    def bar(
        self, label: str, total: int | None, unit: str = "it"
    ) -> Iterator[Callable[[int], object]]:
        """Yields a function that advances the bar. Unit "B" counts bytes."""
        from tqdm.auto import tqdm

        with tqdm(
            desc=label,
            total=total,
            unit=unit,
            unit_scale=unit == "B",
            disable=None,
            leave=False,
            # Work of unknown length may be long before its first step.
            delay=0.3 if total is not None else 0,
        ) as bar:
            yield bar.update


class Silence(Progress):
    def notice(self, text: str) -> None:
        pass

    @contextmanager
    def bar(
        self, label: str, total: int | None, unit: str = "it"
    ) -> Iterator[Callable[[int], object]]:
        yield lambda amount: None
