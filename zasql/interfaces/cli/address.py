"""The options of the commands that listen for HTTP."""

from collections.abc import Callable
from typing import Any

import click

Function = Callable[..., None]


def address_options(default_port: int) -> Callable[[Function], Function]:
    """Adds `host` and `port`, as `Listener` takes them."""
    host = click.option(
        "--host",
        default="127.0.0.1",
        show_default=True,
        metavar="ADDRESS",
        help="Where to listen. 0.0.0.0 lets other machines in.",
    )
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=default_port,
        show_default=True,
        metavar="NUMBER",
        help="0 takes any free port.",
    )
    return lambda function: host(port(function))


def for_many_callers(settings: dict[str, Any]) -> dict[str, Any]:
    """The usual `concurrency` paces one person's bulk jobs. Here each caller needs their own."""
    from zasql.core.settings import Settings

    chosen = Settings.load(**settings).with_defaults({"concurrency": 256})
    return settings | {"concurrency": chosen.concurrency}
