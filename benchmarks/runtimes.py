"""Times the embedded runtime beside other builds of llama.cpp, in tokens a second.

    pip install --target prebuilt --only-binary :all: xllamacpp
    python -m benchmarks.runtimes --xllamacpp prebuilt --llama-server path/to/llama-server

The installed xllamacpp is always timed. Builds take turns, so that drift touches all alike.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil

from zasql.core.progress import Progress
from zasql.models.embedded.llama import SOCKET
from zasql.models.embedded.spec import FALLBACK
from zasql.models.embedded.weights import find_weights

PROMPT_TOKENS = 512
REPLY_TOKENS = 32

SERVE = """
import sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from zasql.models.embedded.tuning import launch_server
server = launch_server(Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
sys.stdin.read()
"""


@contextmanager
def serving(command: list[str]) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [part.replace("{folder}", folder) for part in command]
        transport = httpx.HTTPTransport(uds=f"{folder}/{SOCKET}")
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process,
            httpx.Client(transport=transport, base_url="http://llama", timeout=600) as client,
        ):
            try:
                while not is_ready(client):
                    if process.poll() is not None:
                        sys.exit(f"{command[0]} stopped with status {process.returncode}.")
                    time.sleep(0.1)
                yield client, psutil.Process(process.pid)
            finally:
                process.kill()


def is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.ConnectError):
        return client.get("/health").is_success
    return False


def speeds(client: httpx.Client, seed: int) -> tuple[float, float, float]:
    """Of a prompt that the server has not seen, then of one sample and of eight on it."""
    prompt = random.Random(seed).choices(range(1000, 9000), k=PROMPT_TOKENS)

    def seconds(samples: int, tokens: int) -> float:
        body = {"prompt": prompt, "n_cmpl": samples, "n_predict": tokens, "ignore_eos": True}
        started = time.perf_counter()
        client.post("/completion", json=body | {"id_slot": 0}).raise_for_status()
        return time.perf_counter() - started

    return (
        PROMPT_TOKENS / seconds(1, 1),
        REPLY_TOKENS / seconds(1, REPLY_TOKENS),
        8 * REPLY_TOKENS / seconds(8, REPLY_TOKENS),
    )


def others_cpu_seconds(ours: list[psutil.Process]) -> float:
    machine = psutil.cpu_times()
    busy = machine.user + machine.nice + machine.system
    return busy - sum(sum(process.cpu_times()[:2]) for process in ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default=str(FALLBACK))
    parser.add_argument("--llama-server", help="a native build, run with its own defaults")
    parser.add_argument("--xllamacpp", action="append", default=[], metavar="FOLDER")
    parser.add_argument("--threads", default=str(os.cpu_count()))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    model = str(find_weights(args.model, Progress()).path)
    commands = {
        f"xllamacpp ({folder or 'installed'})": [
            *(sys.executable, "-c", SERVE, folder, model, "{folder}", args.threads)
        ]
        for folder in ["", *args.xllamacpp]
    }
    if args.llama_server:
        commands["llama-server"] = [
            *(args.llama_server, "--model", model, "--host", f"{{folder}}/{SOCKET}"),
            *("--threads", args.threads, "--parallel", "8", "--kv-unified", "--cache-ram", "0"),
        ]

    rounds: dict[str, list[tuple[float, ...]]] = {name: [] for name in commands}
    with ExitStack() as stack:
        servers = {name: stack.enter_context(serving(each)) for name, each in commands.items()}
        ours = [psutil.Process(), *(process for _, process in servers.values())]
        for seed in range(args.rounds):
            for name, (client, _) in servers.items():
                started, others = time.perf_counter(), others_cpu_seconds(ours)
                found = speeds(client, seed)
                noise = (others_cpu_seconds(ours) - others) / (time.perf_counter() - started)
                rounds[name].append((*found, max(noise, 0)))
                print(name, *(f"{value:.2f}" for value in rounds[name][-1]), file=sys.stderr)

    print("| Runtime | Prompt | Decode | Decode, 8 samples | Cores used by other programs |")
    print("|---|---|---|---|---|")
    for name, rows in rounds.items():
        prompt, one, eight, noise = map(statistics.median, zip(*rows, strict=True))
        print(f"| {name} | {prompt:.0f} | {one:.1f} | {eight:.0f} | {noise:.2f} |")


if __name__ == "__main__":
    main()
