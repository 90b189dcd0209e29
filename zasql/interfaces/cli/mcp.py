"""`zasql mcp`."""

import signal
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from zasql.core.errors import InputError
from zasql.interfaces.cli.address import address_options, for_many_callers
from zasql.interfaces.cli.common import command, print_json

if TYPE_CHECKING:
    from zasql.api import Connection


@command("mcp")
@click.argument("database")
@click.option("--http", is_flag=True, help="Serve streamable HTTP, not stdio.")
@address_options(8001)
@click.option(
    "--trust-feedback",
    is_flag=True,
    help="Take feedback as the owner's word: over HTTP, only a reviewer's.",
)
@click.pass_context
def mcp(
    context: click.Context,
    /,
    database: str,
    http: bool,
    host: str,
    port: int,
    trust_feedback: bool,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    """Give an agent tools for the database, as an MCP server."""
    import asyncio

    from zasql.core.settings import Settings
    from zasql.interfaces.mcp_server import PATH, McpServer
    from zasql.interfaces.toolbox import Toolbox

    sources = map(context.get_parameter_source, ("host", "port"))
    if not http and (as_json or click.core.ParameterSource.COMMANDLINE in sources):
        raise InputError("--host, --port and --json need --http.")
    settings = for_many_callers(settings) if http else settings
    chosen = Settings.load(**settings)
    with ExitStack() as opened:

        def open_connection() -> "Connection":
            from zasql.api import connect

            return opened.enter_context(connect(database, **settings))

        server = McpServer(Toolbox(open_connection, chosen), trust_feedback=trust_feedback)
        if not http:
            # Python's own handler would wait for the thread that reads stdin.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            asyncio.run(server.serve_stdio())
            return

        from zasql.interfaces.web.listen import Listener

        app = server.http_app(replicated=bool(chosen.storage))
        listener = Listener(app, chosen, host, port)
        url, token, audit_log = listener.url + PATH, listener.token, str(listener.audit_path)
        if as_json:
            print_json({"url": url, "token": token, "audit_log": audit_log})
        else:
            header = f"\nHeader: Authorization: Bearer {token}" if token else ""
            click.echo(f"URL: {url}{header}\nAudit log: {audit_log}")
        listener.run()
