import threading

import pytest

from tests.learning.conftest import SHOP, Pupil
from tests.web.conftest import events, wait_until
from zasql.core.lessons import Proposal


@pytest.fixture
def pupil():
    return Pupil()


@pytest.fixture
def service(serve, make_sqlite, pupil):
    """Bo has corrected six answers."""
    service = serve(make_sqlite(SHOP), pupil.model, cache_replies=False)
    for region in range(6):
        answer = revenue(service, region)
        about = {"thread": answer["thread"], "answer_id": answer["id"], "right": False}
        service.bo.post("/api/feedback", json=about | {"sql": pupil.total(region, net=True)})
    return service


def revenue(service, region):
    return service.bo.post("/api/ask", json={"question": f"Revenue of region {region}?"}).json()


def test_feedback_becomes_a_rule_once_a_reviewer_accepts_it(service, pupil):
    *steps, learned = events(service.ana, "/api/learn", {})
    assert steps
    assert learned == {"event": "learned", "failures": 6, "drafts": 1}
    [draft] = service.ana.get("/api/rules").json()["drafts"]
    assert (draft["text"], draft["passed"]) == (pupil.rule, True)
    assert "not trusted" in draft["warnings"][0]
    assert draft["cases"][0]["right_sql"].endswith("void = 0")

    path, edited = f"/api/rules/{draft['id']}", "Leave out a sale if its void is 1."
    assert service.bo.post(path, json={"action": "accept"}).status_code == 403
    assert service.bo.post("/api/learn").status_code == 403
    assert service.bo.get("/api/rules").status_code == 403
    assert service.bo.post("/api/ask", json={"question": "learn"}).json()["status"] == "failed"
    assert revenue(service, 20)["rows"] == [[90]]

    assert service.ana.post(path, json={"action": "reject"}).json() == {"drafts": [], "rules": []}
    [rule] = service.ana.post(path, json={"action": "accept", "text": edited}).json()["rules"]
    assert rule["text"] == edited
    assert revenue(service, 20)["rows"] == [[30]]
    assert [line["action"] for line in service.audit() if "action" in line] == ["reject", "accept"]


def test_what_names_something_hidden_is_not_listed(serve, pets, tmp_path):
    (tmp_path / "rules.yaml").write_text(
        "rules: [{id: a, text: Rosa's salary is 200.}, {id: b, text: Fish are no pets.},"
        " {id: c, text: It is net., scope: [owners.salary]}]"
    )
    service = serve(pets, hide="salary", rulebook="rules.yaml")
    service.connection.workspace.log.keep(Proposal, {"d": Proposal("d", "Salary > 9", "", "", ())})
    listed = service.ana.get("/api/rules").json()
    assert (listed["drafts"], [rule["id"] for rule in listed["rules"]]) == ([], ["b"])


def test_learning_runs_once_at_a_time_and_stops_with_its_client(service, pupil):
    asked, release = threading.Event(), threading.Event()

    def diagnose(prompt):
        asked.set()
        release.wait(60)
        return "ERROR TYPE: house rule\nLEVEL: conditions\nCAUSE: x\nMISSING: y"

    pupil.overrides["A query gave"] = diagnose
    with service.ana.stream("POST", "/api/learn"):
        assert asked.wait(60)
        assert events(service.ana, "/api/learn", {})[-1]["code"] == 409
    wait_until(lambda: '"status": 499' in service.listener.audit_path.read_text())
    release.set()
    with service.app.state.learning:
        assert service.ana.get("/api/rules").json()["drafts"] == []
    assert events(service.ana, "/api/learn", {})[-1]["drafts"] == 1
