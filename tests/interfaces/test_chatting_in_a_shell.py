import json

import pytest
from click.testing import CliRunner

from tests.mock_openai import MockOpenAI
from tests.talk import LISBON, OWNERS, Partner
from zasql.interfaces.cli import main


def chat(lines, *arguments):
    return CliRunner().invoke(main, ["chat", *map(str, arguments)], lines, catch_exceptions=False)


@pytest.fixture(autouse=True)
def server(private_environment, monkeypatch):
    partner = Partner()
    with MockOpenAI(lambda body: partner.reply(body["messages"][-1]["content"])) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ZASQL_MODEL", "some-model")
        monkeypatch.setenv("ZASQL_DESCRIPTIONS", "false")
        yield server


def test_piped_lines_are_a_conversation_that_can_be_resumed(pets, server):
    first = chat("Owners?\n\nexit\nnever read\n", pets)
    assert (first.exit_code, first.stdout.count("Timothy")) == (0, 1)
    thread = first.stderr.partition("--thread ")[2].split()[0]
    second = chat("only Lisbon\nlearn", pets, "--thread", thread, "--json")
    answer, learned = map(json.loads, second.stdout.splitlines())
    assert (answer["sql"], answer["thread"], learned["status"]) == (LISBON, thread, "answered")
    assert OWNERS in server.requests[-1]["messages"][-1]["content"]


def test_a_bad_line_fails_the_command_but_not_the_next_line(pets):
    done = chat("x" * 10_001 + "\nOwners?\n", pets, "--json")
    statuses = [json.loads(line)["status"] for line in done.stdout.splitlines()]
    assert (done.exit_code, statuses) == (1, ["failed", "answered"])
