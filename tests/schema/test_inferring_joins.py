from contextlib import closing

import pytest

from zasql.core.catalog import Catalog, Column, Table
from zasql.core.settings import Settings
from zasql.database import joins
from zasql.database.database import Database
from zasql.database.join_names import JoinGuesser
from zasql.database.joins import infer_joins

CUSTOMERS = """
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT);
    INSERT INTO customers VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd');
"""


@pytest.fixture
def inferred(make_sqlite):
    def infer(script):
        with closing(Database(make_sqlite(script), Settings())) as database:
            return {
                f"{table}.{key.columns[0]} -> {key.target}.{key.target_columns[0]}"
                for table, keys in infer_joins(database, database.catalog()).items()
                for key in keys
                if key.inferred
            }

    return infer


@pytest.mark.parametrize(
    "column", ["customer_id", "CustomerID", "customerid", "bill_to_customer_id", "customer_id2"]
)
def test_a_column_named_for_a_key_joins_it(inferred, column):
    orders = f"CREATE TABLE orders ({column}); INSERT INTO orders VALUES (1), (3), (NULL);"
    assert inferred(CUSTOMERS + orders) == {f"orders.{column} -> customers.id"}


@pytest.mark.parametrize(
    ("rows", "joined"),
    [("(1), (2), (3), (4), (99)", True), ("(1), (98), (99)", False), ("(NULL)", True)],
    ids=["an orphan", "mostly absent", "no values"],
)
def test_the_data_decides(inferred, rows, joined):
    orders = f"CREATE TABLE orders (customer_id); INSERT INTO orders VALUES {rows};"
    assert bool(inferred(CUSTOMERS + orders)) is joined


def test_a_target_that_repeats_values_is_no_key(inferred):
    assert not inferred("""
        CREATE TABLE customers (id); INSERT INTO customers VALUES (1), (1);
        CREATE TABLE orders (customer_id); INSERT INTO orders VALUES (1);
    """)


def test_the_data_chooses_between_rivals(inferred):
    assert inferred("""
        CREATE TABLE mail_groups (id PRIMARY KEY); INSERT INTO mail_groups VALUES (1);
        CREATE TABLE user_groups (id PRIMARY KEY); INSERT INTO user_groups VALUES (7);
        CREATE TABLE grants (group_id); INSERT INTO grants VALUES (7);
    """) == {"grants.group_id -> user_groups.id"}


def test_a_table_joins_itself_only_through_a_role(inferred):
    assert inferred("""
        CREATE TABLE kinds (kind_id PRIMARY KEY, kind, parent_kind_id);
        CREATE TABLE a (id PRIMARY KEY); CREATE TABLE b (id PRIMARY KEY);
    """) == {"kinds.parent_kind_id -> kinds.kind_id"}


def test_odd_names_are_quoted(inferred):
    assert inferred("""
        CREATE TABLE "order" ("order id" PRIMARY KEY); INSERT INTO "order" VALUES (1);
        CREATE TABLE "target" ("order id"); INSERT INTO "target" VALUES (1);
    """) == {"target.order id -> order.order id"}


def test_a_table_that_declares_a_key_is_left_alone(inferred):
    orders = "CREATE TABLE orders (buyer REFERENCES customers (id), customer_id);"
    assert not inferred(CUSTOMERS + orders)


def test_only_tables_that_were_asked_for_and_reached_in_time_have_an_entry(
    make_sqlite, monkeypatch
):
    path = make_sqlite(CUSTOMERS + "CREATE TABLE a (customer_id); CREATE TABLE b (customer_id);")
    with closing(Database(path, Settings())) as database:
        catalog = database.catalog()
        asked = [catalog.table("customers"), catalog.table("b")]
        assert list(infer_joins(database, catalog, asked)) == ["customers", "b"]
        monkeypatch.setattr(joins, "_TOTAL_SECONDS", -1)
        assert infer_joins(database, catalog, asked) == {"customers": ()}


def test_a_table_in_the_same_schema_is_preferred():
    key, reference = Column("id", "int", "integer"), Column("user_id", "int", "integer")
    users = [Table("users", (key,), schema) for schema in ("crm", "shop")]
    orders = Table("orders", (reference,), "shop")
    [rivals] = JoinGuesser(Catalog("postgres", (*users, orders))).guesses(orders)
    assert [rival.target for rival in rivals] == ["shop.users"]
