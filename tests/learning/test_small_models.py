"""A small model gives only the cause of a failure. The facts do the rest."""

import json
import re

import pytest

import zasql
from zasql.learning.learner import Learner
from zasql.models.scripted import ScriptedModel

COUNT = "SELECT count(*) FROM sales WHERE region = {}"
NET = " AND void = 0"


def reply(messages):
    text = messages[-1].text
    if "why is the wrong query wrong" in text:
        return "It counts too many."
    if "general rule" in text:
        return "RULE: Take more care."
    return COUNT.format(re.search(r"region (\d+)", text)[1]) + NET * ("Rule:" in text)


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("ZASQL_SKETCHES", "false")
    return ScriptedModel(reply, name="scripted-1b")


@pytest.fixture
def learn(shop, model, tmp_path):
    def learn(failures):
        plain = [(f"Count the sales of region {n}", COUNT.format(n)) for n in range(3)]
        rows = [{"question": asked, "predicted": sql, "query": sql} for asked, sql in plain]
        rows += [
            {"question": f"Count the firm sales of region {n}", "predicted": COUNT.format(n)} | it
            for n, it in enumerate(failures)
        ]
        (tmp_path / "log.json").write_text(json.dumps(rows))
        with Learner(shop, model) as learner:
            learner.import_log(tmp_path / "log.json")
            return learner.learn(unattended=True)

    return learn


def test_a_needed_filter_becomes_a_rule_for_the_questions_with_its_term(learn, shop, model):
    guesses = ("", " AND void > 1", " AND amount > 99") * 2
    outcome = learn(
        {"predicted": COUNT.format(n) + guess, "query": COUNT.format(n) + NET}
        for n, guess in enumerate(guesses)
    )
    (rule,) = outcome.rules
    assert (rule.text, rule.status) == ('"firm" means sales.void = 0', "accepted")
    assert {it.name for it in outcome.patterns} == {"missing filter", "wrong filter"}
    with zasql.connect(shop, model) as db:
        assert db.ask("How many firm sales has region 20?").rows == [[1]]
        assert db.ask("How many sales has region 20?").rows == [[2]]


def test_the_most_typical_comment_becomes_the_rule(learn):
    usual, odd = "Firm sales have void = 0", "Oh dear, firm sales have void = 0, you know"
    outcome = learn({"comment": it} for it in (odd, usual, usual) * 2)
    (rule,) = outcome.rules
    assert (rule.text, rule.terms, rule.status) == (usual, ("firm",), "accepted")
    assert rule.trial.indirect


def test_a_definition_is_shown_for_its_term_alone(shop, model, tmp_path):
    rulebook = tmp_path / "rules.yaml"
    rulebook.write_text("definitions:\n  firm sale: one of the sales whose void is 0\n")
    with zasql.connect(shop, model, rulebook=rulebook) as db:
        assert "whose void is 0" in db.ask("Count the firm sales of region 1").prompt
        assert "whose void is 0" not in db.ask("Count the sales of region 1").prompt
