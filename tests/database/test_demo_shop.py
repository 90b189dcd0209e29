import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from zasql.core.errors import DatabaseError
from zasql.database.demo import DEMO_TODAY, demo_database


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with closing(sqlite3.connect(demo_database(tmp_path_factory.mktemp("demo")))) as connection:
        yield connection


def test_every_build_is_the_same_and_leaves_one_file(shop, tmp_path):
    with ThreadPoolExecutor() as pool:
        (path,) = set(pool.map(demo_database, [tmp_path / "new"] * 2))
    assert list(path.parent.iterdir()) == [path]
    with closing(sqlite3.connect(path)) as other:
        assert list(other.iterdump()) == list(shop.iterdump())


def test_it_is_built_once(tmp_path):
    built = demo_database(tmp_path).stat().st_mtime_ns
    assert demo_database(tmp_path).stat().st_mtime_ns == built


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DatabaseError, match="Cannot build the demo database"):
        demo_database(tmp_path / "file" / "demo")


@pytest.mark.parametrize(
    "contradiction",
    [
        "PRAGMA foreign_key_check",
        "SELECT 1 FROM orders o JOIN order_items ON order_id = o.id"
        " GROUP BY o.id HAVING total <> sum(quantity * unit_price)",
        "SELECT 1 FROM orders o JOIN refunds ON order_id = o.id"
        " GROUP BY o.id HAVING sum(amount) > total OR status <> 'DLVD'",
        "SELECT 1 FROM orders JOIN customers c ON customer_id = c.id"
        " WHERE order_date < signup_date",
        "SELECT 1 FROM orders o LEFT JOIN shipments ON order_id = o.id"
        " WHERE (status = 'DLVD') <> (delivery_date IS NOT NULL)",
        f"SELECT 1 FROM orders WHERE order_date > '{DEMO_TODAY}'",
        f"SELECT 1 FROM refunds WHERE refund_date > '{DEMO_TODAY}'",
    ],
)
def test_the_books_add_up(shop, contradiction):
    assert shop.execute(contradiction).fetchall() == []


@pytest.mark.parametrize(
    "trap",
    [
        "SELECT 1 FROM customers WHERE name <> trim(name)",
        "SELECT 1 FROM customers WHERE name = lower(name)",
        "SELECT 1 FROM customers WHERE country = 'USA'",
        "SELECT 1 FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)",
        'SELECT 1 FROM products WHERE "in stock" = 0',
        "SELECT 1 FROM orders WHERE status = 'PEND'",
        "SELECT 1 FROM refunds GROUP BY order_id HAVING count(*) > 1",
    ],
)
def test_it_is_as_untidy_as_a_real_shop(shop, trap):
    assert shop.execute(trap).fetchone()
