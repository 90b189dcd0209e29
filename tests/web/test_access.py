import json
import os
import signal
import stat
import subprocess
import sys

import httpx
import pytest

from tests.pets import writer
from tests.web.conftest import TOKENS
from zasql.core.errors import InputError
from zasql.core.settings import Settings
from zasql.interfaces.web import audit
from zasql.interfaces.web.access import MAX_BODY_BYTES
from zasql.interfaces.web.callers import Callers
from zasql.interfaces.web.listen import Listener

COUNT = {"sql": "SELECT count(*) FROM pets"}


def test_every_route_but_the_page_and_health_needs_a_token(serve, pets):
    service = serve(pets)
    paths = service.anybody.get("/openapi.json").json()["paths"]
    del paths["/health"]
    wrong = [TOKENS["ana"], f"Basic {TOKENS['ana']}", f"Bearer {TOKENS['ana'][:-1]}", "Bearer"]
    for path, methods in paths.items():
        for method in methods:
            for headers in [{}, {"Authorization": "Bearer é".encode("latin-1")}] + [
                {"Authorization": it} for it in wrong
            ]:
                response = service.anybody.request(method, path, headers=headers)
                assert (response.status_code, response.json()["status"]) == (401, "failed")
    assert service.anybody.get(f"/api/session?token={TOKENS['ana']}").status_code == 401
    assert service.anybody.get("/health").json() == {"status": "ok"}
    assert service.ana.get("/docs").status_code == 404
    policy = service.anybody.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_only_our_own_hosts_and_pages_are_served(serve, pets):
    service = serve(pets, allowed_hosts="sql.example.com,https://ask.example.com/")
    for headers, status in [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]:1234"}, 200),
        ({"Host": "SQL.example.com"}, 200),
        ({"Host": "ask.example.com"}, 200),
        ({"Host": "other.example"}, 421),
        ({"Host": "localhost.other.example"}, 421),
        ({"Host": "[broken"}, 421),
        ({"Origin": service.url}, 200),
        ({"Origin": "https://sql.example.com"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        for path in ("/", "/api/session"):
            assert service.ana.get(path, headers=headers).status_code == status, headers


def test_a_request_that_is_too_big_is_refused_however_it_is_sent(serve, pets):
    service = serve(pets)
    body = json.dumps({"sql": "x" * MAX_BODY_BYTES}).encode()
    for content in (body, iter([body[:9], body[9:]])):
        response = service.ana.post(
            "/api/check", content=content, headers={"Content-Type": "application/json"}
        )
        assert (response.status_code, response.json()["status"]) == (413, "failed")


def test_a_caller_past_the_rate_waits_and_others_do_not(serve, pets):
    service = serve(pets, requests_per_minute=2)
    *allowed, refused = [service.bo.get("/api/session") for _ in range(3)]
    assert [it.status_code for it in allowed] == [200, 200]
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    assert service.ana.get("/api/session").status_code == 200


def test_a_caller_may_have_only_so_many_requests_under_way(serve, pets):
    service = serve(pets, writer("SELECT 1", delay=600), requests_at_once=1)
    with service.bo.stream("POST", "/api/ask/stream", json={"question": "How many pets?"}):
        assert service.bo.get("/api/session").status_code == 429
        assert service.ana.get("/api/session").status_code == 200


def test_the_audit_log_says_who_asked_what_without_tokens_or_rows(serve, pets):
    sql = "SELECT name FROM owners"
    service = serve(pets, writer(sql))
    answer = service.bo.post("/api/ask", json={"question": f"Who? {TOKENS['bo']}\n"}).json()
    service.anybody.get("/api/session", headers={"Authorization": "Bearer nearly-right"})
    asked, refused = service.audit()
    assert (asked["caller"], asked["question"], asked["sql"]) == ("bo", "Who? ***\n", sql)
    assert (asked["status"], asked["answer_id"]) == (200, answer["id"])
    assert (refused["caller"], refused["status"]) == (None, 401)
    text = service.listener.audit_path.read_text()
    assert not any(secret in text for secret in ("Timothy", "nearly-right", TOKENS["bo"]))


def test_the_audit_log_shows_a_failed_stream_and_what_it_cut(serve, pets):
    service = serve(pets)
    service.bo.post("/api/ask/stream", json={"question": "x" * 20_000})
    [line] = service.audit()
    assert line["status"] == 400
    assert line["question"].endswith("[cut from 20,000 characters]")


def test_the_audit_log_is_bounded_and_private(tmp_path, monkeypatch):
    monkeypatch.setattr(audit, "FILE_BYTES", 1000)
    with audit.audit_log(tmp_path / "audit" / "log") as add:
        for number in range(1000):
            add({"number": number})
    files = [it.stat() for it in (tmp_path / "audit").iterdir()]
    assert len(files) == audit.OLDER_FILES + 1
    assert all(it.st_size <= 1000 and stat.S_IMODE(it.st_mode) == 0o600 for it in files)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tokens": "ana:secret"}, "16 or more"),
        ({"tokens": "secret-0123456789abcdef"}, "NAME:TOKEN"),
        ({"tokens": "a:secret-0123456789,b:secret-0123456789"}, "same token"),
        ({"tokens": "a:secret-0123456789", "reviewers": "b"}, "no token"),
    ],
)
def test_bad_tokens_are_reported_without_being_shown(settings, cause):
    with pytest.raises(InputError, match=cause) as raised:
        Callers(Settings.load(**settings))
    assert "secret" not in str(raised.value)


def test_a_port_in_use_is_reported(serve, pets):
    port = httpx.URL(serve(pets).url).port
    with pytest.raises(InputError, match="already in use"):
        Listener(None, Settings(), "127.0.0.1", port)


def test_by_default_it_listens_on_loopback_and_prints_a_link_with_a_token(pets):
    command = [sys.executable, "-m", "zasql", "serve", pets, "--port", "0", "--model", "unused"]
    environment = os.environ | {"OPENAI_BASE_URL": "http://127.0.0.1/never-called"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url, token = server.stdout.readline().split()[1].split("#token=")
            assert url.startswith("http://127.0.0.1:")
            assert httpx.post(f"{url}api/check", json=COUNT, timeout=60).status_code == 401
            headers = {"Authorization": f"Bearer {token}"}
            assert httpx.post(f"{url}api/check", json=COUNT, headers=headers).json()["rows"] == [
                [4]
            ]
            assert httpx.get(f"{url}api/session", headers=headers).json()["is_reviewer"]
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
