from uuid import uuid4

import pytest


@pytest.fixture
def postgres_storage(postgres_server):
    return postgres_server.create(f"storage_{uuid4().hex}", "SELECT 1")


@pytest.fixture(params=["sqlite", "postgresql"])
def storage(request, monkeypatch, tmp_path):
    """Sets the setting to an empty store of each kind."""
    url = f"sqlite:///{tmp_path}/store/all.sqlite"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres_storage")
    monkeypatch.setenv("ZASQL_STORAGE", url)
    monkeypatch.setenv("ZASQL_DESCRIPTIONS", "false")
    return url
