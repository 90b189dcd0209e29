import json
import re

import pytest

from zasql.learning.learner import Learner
from zasql.models.scripted import ScriptedModel

SHOP = """
CREATE TABLE sales (id INTEGER PRIMARY KEY, region INTEGER, amount INTEGER, void INTEGER);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 59)
INSERT INTO sales SELECT i, i % 30, 10 + i, i / 30 FROM n;
"""


class Pupil:
    """Plays every part. It forgets void sales until a rule reminds it, and obeys any rule."""

    rule = "Revenue leaves out sales whose void is 1."

    def __init__(self):
        self.model = ScriptedModel(self.reply)
        self.overrides = {}

    @staticmethod
    def total(region, *, net):
        return f"SELECT sum(amount) FROM sales WHERE region = {region}" + " AND void = 0" * net

    @staticmethod
    def count(region):
        return f"SELECT count(*) FROM sales WHERE region = {region}"

    def asked(self, opening):
        return [prompt for prompt in self.model.prompts if prompt.startswith(opening)]

    def reply(self, messages):
        text = "\n".join(message.text for message in messages)
        replies = {
            "A query gave": "ERROR TYPE: house rule\nLEVEL: conditions\nCAUSE: x\nMISSING: y",
            "These are kinds": "",
            "Which pattern": "1",
            "Queries for these": f"RULE: {self.rule}",
        } | self.overrides
        for opening, reply in replies.items():
            if text.startswith(opening):
                return reply(text) if callable(reply) else reply
        kind, region = re.search(r"Question: (\w+) of region (\d+)", text).groups()
        if kind == "Revenue":
            return self.total(region, net="void is 1" in text)
        return self.count(region) + " AND void = 0" * ("Everything" in text)


@pytest.fixture
def pupil():
    return Pupil()


@pytest.fixture
def shop(make_sqlite, monkeypatch):
    monkeypatch.setenv("ZASQL_DESCRIPTIONS", "false")
    monkeypatch.setenv("ZASQL_CACHE_REPLIES", "false")
    return make_sqlite(SHOP)


@pytest.fixture
def write_log(tmp_path):
    def write(regions=range(6), successes=range(3), **told):
        """Wrong revenues, with the right query or whatever else is `told`; and right counts."""
        rows = [
            {"question": f"Revenue of region {n}?", "predicted": Pupil.total(n, net=False)}
            | (told or {"query": Pupil.total(n, net=True)})
            for n in regions
        ]
        rows += [
            {
                "question": f"Count of region {n}?",
                "predicted": Pupil.count(n),
                "query": Pupil.count(n),
            }
            for n in successes
        ]
        path = tmp_path / "log.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
        return path

    return write


@pytest.fixture
def learn(shop, pupil):
    def learn(log=None, settings=None, **how):
        with Learner(shop, pupil.model, **settings or {}) as learner:
            if log:
                learner.import_log(log)
            return learner.learn(**how)

    return learn
