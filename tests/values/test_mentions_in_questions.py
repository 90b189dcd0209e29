import pytest

SCHOOL = """
CREATE TABLE students (name TEXT, sex TEXT, state TEXT, country TEXT, city TEXT, pet TEXT);
INSERT INTO students VALUES
    ('Brittany Harris', 'F', 'NC', 'France', 'New York', 'cat'),
    ('Will Most', 'M', 'OR', 'United States', 'York', 'dog'),
    ('Ann Lee', 'F', 'IN', 'Australia', '北京', 'student');
CREATE TABLE airports (code TEXT, title TEXT, city TEXT, opened TEXT);
INSERT INTO airports VALUES
    ('ARE', 'London Heathrow', 'York', '1999'), ('AKO', 'Akron', 'Ely', '3');
CREATE TABLE songs (title TEXT);
WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
INSERT INTO songs SELECT 'Track ' || i FROM n;
INSERT INTO songs VALUES ('Live'), ('Yesterday');
"""


@pytest.fixture
def school(make_sqlite, open_matcher):
    opened = open_matcher(make_sqlite(SCHOOL))
    opened.matcher.prepare()
    return opened.matcher


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("Who lives in new york?", {"New York"}),
        ("How many female students have cats?", {"F", "cat"}),
        ("Which French students are from North Carolina?", {"France", "NC"}),
        ("Count the students from the USA or from OR.", {"United States", "OR"}),
        ("Where is Britanny Harris from?", {"Brittany Harris"}),
        ("When did Heathrow open?", {"London Heathrow"}),
        ("What is the title of 'ako'?", {"AKO"}),
        ("有多少学生住在北京？", {"北京"}),
        ("Is there a song called yesterday?", {"Yesterday"}),
        ("Where do students live, and who moved yesterday?", set()),
        ("How many students are in Austria?", set()),
        ("Which 3 airports are the oldest in 1999 or later?", set()),
        ("Tell us the name of each student", set()),
        ("\ud800 \0 ' \" % *", set()),
    ],
)
def test_only_what_the_question_names_is_hinted(school, question, values):
    assert {match.value for match in school.mentioned_in(question)} == values


def test_the_column_that_the_question_speaks_of_comes_first(school):
    for table in ("airports", "students"):
        assert school.mentioned_in(f"How many {table} has York?")[0].column.table == table


def test_hints_are_few_however_long_the_question(school):
    question = ", ".join(f"Track {number}" for number in range(1, 900))
    assert len(school.mentioned_in(question)) == 6
