import json
from pathlib import Path

import pytest

from tests.pets import fenced
from tests.talk import COUNT, LISBON, OWNERS, Partner
from zasql.core.errors import InputError
from zasql.core.progress import Silence
from zasql.evaluation.cases import read_cases
from zasql.evaluation.job import Job
from zasql.evaluation.predictions import spider_predictions

GOLD = "SELECT name FROM owners WHERE id > 0 ORDER BY id"


def cases(*rows, **options):
    Path("set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return read_cases("set.jsonl", **options)


def dialogue(*turns):
    return {"db_id": "pets", "turns": [{"question": text, "query": sql} for text, sql in turns]}


def evaluate(partner, questions):
    settings = {"descriptions": False}
    with Job(questions, ".", settings, models=[partner.model], progress=Silence()) as job:
        return job.run()


def test_each_turn_is_scored_and_sees_the_models_own_queries(pets, tmp_path):
    first = dialogue(("Owners?", GOLD), ("only Lisbon", LISBON))
    second = dialogue(("How many pets?", COUNT), ("and twice that?", "SELECT 8"))
    partner = Partner()
    run = evaluate(partner, cases(first, second, first, limit=2))
    assert [(it.turn, it.correct) for it in run.items] == [
        (1, True),
        (2, True),
        (1, True),
        (2, False),
    ]
    assert (run.by_turn["2"].accuracy, run.items[1].question) == (0.5, "Owners? Then: only Lisbon")
    [prompt, _] = [it for it in partner.model.prompts if "Question: only Lisbon" in it]
    assert (OWNERS in prompt, GOLD in prompt, COUNT in prompt) == (True, False, False)
    assert spider_predictions(run) == f"{OWNERS}\n{LISBON}\n\n{COUNT}\n{OWNERS}\n"
    assert not list(tmp_path.rglob("*-threads"))


@pytest.mark.parametrize(("turns", "fault"), [("hello", "list of objects"), ([{}], "part 1")])
def test_a_broken_dialogue_is_named(turns, fault):
    with pytest.raises(InputError, match=fault):
        cases({"turns": turns})


def test_the_share_declined_is_reported_with_and_without_gold(pets):
    golds = {"Weights?": None, "Ages?": None, "How many pets?": COUNT}
    rows = [{"db_id": "pets", "question": text, "query": sql} for text, sql in golds.items()]
    partner = Partner({"Weights": "UNANSWERABLE: None are kept.", "Ages": fenced(COUNT)})
    declined = evaluate(partner, cases(*rows)).summary()["declined"]
    assert {kind: it["share"] for kind, it in declined.items()} == {
        "answerable": 0,
        "unanswerable": 0.5,
    }
