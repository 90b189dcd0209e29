import pytest

import zasql
from zasql.tools.sketching.outline import sketch_of


@pytest.fixture
def db(pets):
    with zasql.connect(pets) as connection:
        yield connection


@pytest.fixture
def sketch(db):
    return lambda sql: sketch_of(db.database.admit(sql))
