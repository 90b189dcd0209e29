"""One system in a process of its own, which answers a line of JSON with a line of JSON."""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from functools import lru_cache
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.peers.endpoint import Endpoint
from benchmarks.peers.systems import PEERS, SYSTEMS

_NO_TELEMETRY = {"ANONYMIZED_TELEMETRY": "False", "LANGSMITH_TRACING": "false"}


@dataclass(frozen=True)
class Attempt:
    output: str
    replies: list[str]  # all that the model wrote to a peer, in order
    seconds: float  # without setting up on the database
    error: str = ""


@contextmanager
def start_worker(
    system: str, endpoint: Endpoint, peers_python: Path
) -> Iterator[Callable[..., Attempt]]:
    """Yields a function of a database's URL, a question and, optionally, its evidence."""
    is_peer = system in PEERS
    python = peers_python.absolute() if is_peer else sys.executable
    environment = {
        **(_NO_TELEMETRY if is_peer else os.environ),
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "OPENAI_BASE_URL": endpoint.url,
        "OPENAI_API_KEY": endpoint.key,
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            [python, "-m", __name__, system, json.dumps(asdict(endpoint))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
            cwd=scratch if is_peer else None,
        ) as process,
    ):

        def ask(url: str, question: str, evidence: str = "") -> Attempt:
            print(json.dumps([url, question, evidence]), file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise SystemExit(f"{system} stopped; the cause is above.")
            return Attempt(**json.loads(line))

        try:
            yield ask
        finally:
            process.terminate()


def _serve(system: str, endpoint: Endpoint) -> None:
    if system in PEERS:
        warnings.simplefilter("ignore")
        _resolve_only(urlsplit(endpoint.url).hostname, "127.0.0.1")
    replies: list[str] = []
    set_up = lru_cache(maxsize=1)(lambda url: SYSTEMS[system](url, endpoint, replies))
    for line in sys.stdin:
        url, *question = json.loads(line)
        replies.clear()
        output = error = ""
        with redirect_stdout(StringIO()):  # Vanna prints every prompt.
            ask = set_up(url)
            started = time.perf_counter()
            try:
                output = ask(*question)
            except Exception as cause:
                # zasql reports a failed question in its answer, and raises only for an outage.
                if system not in PEERS or _is_outage(cause):
                    raise
                error = f"{type(cause).__name__}: {cause}"
        attempt = Attempt(output, replies, round(time.perf_counter() - started, 3), error)
        print(json.dumps(asdict(attempt)), flush=True)


def _is_outage(error: Exception) -> bool:
    """No system is to blame for these, so the run stops and can be resumed."""
    import openai

    refusals = (openai.AuthenticationError, openai.NotFoundError, openai.RateLimitError)
    return isinstance(error, (openai.APIConnectionError, *refusals))


def _resolve_only(*hosts: str | None) -> None:
    def refuse_others(event: str, arguments: tuple[object, ...]) -> None:
        if event == "socket.getaddrinfo" and arguments[0] not in hosts:
            raise PermissionError(f"A peer may not reach {arguments[0]}.")

    sys.addaudithook(refuse_others)


if __name__ == "__main__":
    _serve(sys.argv[1], Endpoint(**json.loads(sys.argv[2])))
