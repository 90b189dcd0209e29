import asyncio
import sqlite3
from contextlib import closing

import pytest

import zasql
from tests.pets import fenced
from tests.talk import LISBON, OWNERS, Partner
from zasql.core.errors import InputError
from zasql.graph import transcript


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_thread_survives_a_restart(pets):
    with zasql.connect(pets, Partner().model) as db:
        first = db.conversation()
        answer = first.say("Owners?")
    with zasql.connect(pets, Partner().model) as db:
        again = db.conversation(first.id)
        assert OWNERS in again.say("only Lisbon").prompt
        turns = again.turns()
    assert [(it.said, it.sql) for it in turns] == [("Owners?", OWNERS), ("only Lisbon", LISBON)]
    assert turns[0].answer_id == answer.id


async def test_threads_never_mix(pets, make_sqlite):
    async def converse(db, thread, owner):
        conversation = db.conversation(thread, owner=owner)
        await conversation.asay(f"mark-{thread}-{owner}")
        prompt = (await conversation.asay("again")).prompt
        assert (prompt.count("mark-"), f"mark-{thread}-{owner}" in prompt) == (1, True)

    with zasql.connect(pets, Partner(delay=0.01).model) as db:
        await asyncio.gather(*(converse(db, it, owner) for it in "abc" for owner in "xy"))
        assert await db.conversation("a", owner="z").aturns() == []
    with zasql.connect(make_sqlite("CREATE TABLE t (a)")) as other:
        assert await other.conversation("a", owner="x").aturns() == []


async def test_turns_on_one_thread_wait_for_each_other(pets):
    with zasql.connect(pets, Partner(delay=0.01).model) as db:
        await asyncio.gather(*(db.conversation("t").asay(it) for it in ("a", "b", "c")))
        assert sorted(turn.said for turn in await db.conversation("t").aturns()) == ["a", "b", "c"]


async def test_a_cancelled_turn_leaves_the_thread_usable(pets):
    loop, steps = asyncio.get_running_loop(), []

    def cancel_when_writing(step):
        steps.append(step)
        if step.startswith("Writing"):
            loop.call_soon_threadsafe(turn.cancel)

    with zasql.connect(pets, Partner().model) as db:
        await db.conversation("t").asay("Owners?")
    with zasql.connect(pets, Partner(delay=60).model, history=0) as db:
        turn = asyncio.create_task(db.conversation("t").asay("Oops", on_step=cancel_when_writing))
        with pytest.raises(asyncio.CancelledError):
            await turn
        await db.conversation("t").asay("That's right")
        turns = await db.conversation("t").aturns()
    assert ([it.said for it in turns], len(steps)) == (["Owners?", "That's right"], 3)


def test_a_long_thread_takes_no_more_room_and_holds_no_rows(pets, tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "MOST_TURNS", 3)
    with zasql.connect(pets, Partner().model, history=0) as db:
        conversation = db.conversation()
        for number in range(8):
            assert conversation.say(f"Owners {number}").rows[0] == ["Timothy"]
        assert [turn.said[-1] for turn in conversation.turns()] == ["5", "6", "7"]
    [path] = tmp_path.rglob("*-threads")
    assert b"Timothy" not in path.read_bytes()
    with closing(sqlite3.connect(path)) as store:
        assert store.execute("SELECT count(*) FROM checkpoints").fetchone() == (2,)


def test_asking_stores_no_thread(pets, tmp_path):
    with zasql.connect(pets, Partner({"": "CLARIFY: Which?"}).model) as db:
        assert db.ask("That's wrong").message == "Which?"
    assert not list(tmp_path.rglob("*-threads"))


def test_hiding_a_column_later_deletes_the_threads_that_saw_it(pets, tmp_path):
    partner = Partner({"": fenced("SELECT id FROM owners WHERE city = 'vienna'")})
    with zasql.connect(pets, partner.model) as db:
        assert "Vienna" in db.conversation("t").say("Who is in the capital?").sql
    assert b"Vienna" in next(tmp_path.rglob("*-threads")).read_bytes()
    with zasql.connect(pets, hide="city") as db:
        assert b"Vienna" not in stored_bytes(tmp_path / "home")
        assert db.conversation("t").turns() == []


@pytest.mark.parametrize(("thread", "text"), [(" ", "Hi"), ("t" * 201, "Hi"), ("t", " ")])
def test_bad_input_is_refused_before_any_model_starts(pets, thread, text):
    with zasql.connect(pets) as db, pytest.raises(InputError):
        db.conversation(thread).say(text)
