import pytest


@pytest.fixture(autouse=True)
def no_descriptions(private_environment, monkeypatch):
    """So that every request in these tests is about a message."""
    monkeypatch.setenv("ZASQL_DESCRIPTIONS", "false")
