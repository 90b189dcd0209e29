"""A small database and scripted replies, for tests of the agents and the interfaces."""

from itertools import chain, repeat

from zasql.models.scripted import ScriptedModel

PETS = """
CREATE TABLE owners (id INTEGER PRIMARY KEY, name TEXT, city TEXT, salary INTEGER);
CREATE TABLE pets (
    id INTEGER PRIMARY KEY, name TEXT, kind TEXT, owner_id INTEGER REFERENCES owners (id)
);
INSERT INTO owners VALUES (1, 'Timothy', 'Vienna', 100), (2, 'Rosa', 'Lisbon', 200),
    (3, 'Kenji', 'Lisbon', 400);
INSERT INTO pets VALUES (1, 'Rex', 'dog', 1), (2, 'Tom', 'cat', 1), (3, 'Nemo', 'fish', 2),
    (4, 'Bolt', 'dog', 2);
"""


def fenced(sql):
    return f"```sql\n{sql}\n```"


def asks_for_description(text):
    return text.startswith("Describe one table")


def writer(*queries, delay=0.0):
    """Replies with these queries in turn, the last for ever, and describes tables on request."""
    replies = chain(queries, repeat(queries[-1]))

    def reply(messages):
        if asks_for_description(messages[0].text):
            return "TABLE: one row for each thing\nname: what it is called"
        line = next(replies)
        return fenced(line) if isinstance(line, str) else line

    return ScriptedModel(reply, delay=delay)


def sql_prompts(model):
    return [prompt for prompt in model.prompts if not asks_for_description(prompt)]
