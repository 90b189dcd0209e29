"""A small model cannot decline, so a question's words are weighed against the database."""

import numpy as np
import pytest

import zasql
from tests.mock_openai import MockOpenAI
from zasql.core.errors import ModelError
from zasql.models.embeddings import Embedder

COUNT = "SELECT count(*) FROM pets"
FAR_OFF = "What is the weather forecast?"


@pytest.fixture
def ask(pets, monkeypatch):
    def ask(question, sql=COUNT, model="tiny-1b", evidence="", **settings):
        with MockOpenAI(lambda body: sql) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            with zasql.connect(pets, model, batch=2, lead=2, descriptions=False, **settings) as db:
                return db.ask(question, evidence)

    monkeypatch.delenv("ZASQL_EMBEDDER")
    return ask


@pytest.fixture
def embedded(monkeypatch):
    """Stands in for the embedder: each word is unlike every other, but animals are pets."""
    seen = {"pets": 0, "animals": 0}

    def embed(self, texts):
        return np.eye(200, dtype=np.float32)[[seen.setdefault(it, len(seen)) for it in texts]]

    monkeypatch.setattr(Embedder, "embed", embed)
    monkeypatch.setattr(Embedder, "is_fetched", lambda self: True)
    monkeypatch.setattr(Embedder, "count_known", lambda self, words: len(words))
    return seen


@pytest.mark.parametrize("question", [FAR_OFF, "Delete all the pets"])
def test_what_no_query_can_do_is_declined_unasked(ask, embedded, question):
    answer = ask(question)
    assert (answer.status, answer.usage.requests) == ("unanswerable", 0)
    assert "“weather”" in answer.message or "only reads" in answer.message


@pytest.mark.parametrize(
    "question",
    [
        "How many animals are there?",
        "How many are dogs?",
        "Which aren't, or weren't?",
        "What is the median ratio, in descending order?",
        "What is the sallary?",
        "Who is Zebulon Quist, or 'the baron'?",
        "¿Cuántas mascotas hay en total?",
        "有多少宠物",
    ],
)
def test_other_words_for_what_is_there_pass(ask, embedded, question):
    assert ask(question).status == "answered"


@pytest.mark.parametrize(
    "how", [{"model": "large"}, {"preset": "baseline"}, {"embedder": "none"}, {"evidence": "x"}]
)
def test_it_judges_only_where_it_is_meant_to(ask, embedded, how):
    assert ask(FAR_OFF, **how).status == "answered"


def test_a_schema_that_the_embedder_cannot_read_is_not_judged(ask, embedded, monkeypatch):
    monkeypatch.setattr(Embedder, "count_known", lambda self, words: 0)
    assert ask(FAR_OFF).status == "answered"


def test_a_missing_embedder_declines_nothing(ask, embedded, monkeypatch):
    def fail(self, texts):
        raise ModelError("Cannot download the embedder.")

    monkeypatch.setattr(Embedder, "embed", fail)
    assert ask(FAR_OFF).status == "answered"


def test_a_column_that_the_samples_keep_inventing_is_named(ask, embedded):
    question = "What is the weight of the pets of each owner?"
    assert ask(question).status == "answered"
    assert ask(question, "SELECT nonsense AS weight FROM pets").status == "failed"
    answer = ask(question, "SELECT sum(weight_kg) FROM pets")
    assert (answer.status, "“weight”" in answer.message) == ("unanswerable", True)


@pytest.mark.real_model
def test_the_real_embedder_tells_a_synonym_from_another_subject(ask):
    assert ask("How many animals are there?").status == "answered"
    assert ask("What is the interest on the mortgage?").status == "unanswerable"
