"""Makes up the shop's history."""

from collections import defaultdict
from datetime import date, timedelta
from itertools import product
from random import Random
from typing import NamedTuple

from zasql.database.demo import words

_CUSTOMERS = 400
_ORDERS = 3000
_OPENING_DAY = date(2023, 1, 1)


class _Product(NamedTuple):
    id: int
    price: float
    quality: float  # the mean of its ratings


class Shop:
    """`tables` has the rows of each table, in the order of its columns."""

    def __init__(self, seed: int, today: date):
        self.tables: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        self._random = Random(seed)
        self._today = today
        self._products = self._stock_shelves()
        signups = self._sign_up_customers()
        # A few customers order often and some never do.
        keenness = [self._random.expovariate(1) for _ in signups]
        for day in self._order_days():
            known = sum(signup <= day for signup in signups)
            (customer,) = self._random.choices(range(1, known + 1), keenness[:known])
            self._place_order(customer, day)

    def _add(self, table: str, *cells: object) -> int:
        """Adds a row under the table's next id, and returns that."""
        rows = self.tables[table]
        rows.append((len(rows) + 1, *(c.isoformat() if isinstance(c, date) else c for c in cells)))
        return len(rows)

    def _stock_shelves(self) -> list[_Product]:
        selling = []
        for category, prices in words.PRODUCTS.items():
            category_id = self._add("categories", category)
            for name, price in prices.items():
                stock = max(0, self._random.randint(-20, 200))
                product_id = self._add("products", name, category_id, price, stock)
                if name not in words.NEVER_SOLD:
                    selling.append(_Product(product_id, price, self._random.uniform(2.8, 4.8)))
        return selling

    def _sign_up_customers(self) -> list[date]:
        pairs = list(product(words.GIVEN_NAMES.split(", "), words.FAMILY_NAMES.split(", ")))
        span = (self._today - _OPENING_DAY).days
        # Some signed up before the shop opened.
        signups = sorted(self._later(_OPENING_DAY, -90, span) for _ in range(_CUSTOMERS))
        shares = [share for _, share, _ in words.COUNTRIES]
        for pair, signup in zip(self._random.sample(pairs, _CUSTOMERS), signups, strict=True):
            ((country, _, cities),) = self._random.choices(words.COUNTRIES, shares)
            if country in words.OTHER_SPELLINGS and self._chance(0.3):
                country = self._random.choice(words.OTHER_SPELLINGS[country])
            city = None if self._chance(0.04) else self._random.choice(cities)
            self._add("customers", self._as_typed(" ".join(pair)), city, country, signup)
        return signups

    def _as_typed(self, name: str) -> str:
        slips = (name.lower(), name.upper(), f"{name} ", f" {name}", name.replace(" ", "  ", 1))
        return self._random.choice(slips) if self._chance(0.08) else name

    def _order_days(self) -> list[date]:
        days = [_OPENING_DAY + timedelta(n) for n in range((self._today - _OPENING_DAY).days + 1)]
        # The shop grows, and is busiest before the holidays.
        demand = [(1 + n / 400) * (1.7 if day.month > 10 else 1) for n, day in enumerate(days)]
        return sorted(self._random.choices(days, demand, k=_ORDERS))

    def _place_order(self, customer: int, day: date) -> None:
        basket = self._random.sample(self._products, self._random.choice((1, 1, 1, 2, 2, 3, 4)))
        lines = [(item, self._quantity(item), self._price_paid(item)) for item in basket]
        costs = [quantity * price for _, quantity, price in lines]
        carrier = self._random.choice(list(words.CARRIERS))
        shipped = self._later(day, 1, 3)
        delivered = self._later(shipped, 1, words.CARRIERS[carrier])
        status = self._status(shipped, delivered)
        order = self._add("orders", customer, day, status, sum(costs))
        self.tables["order_items"] += [(order, item.id, *line) for item, *line in lines]
        if status == "SHIP":
            self._add("shipments", order, carrier, shipped, None)
        elif status == "DLVD":
            self._add("shipments", order, carrier, shipped, delivered)
            self._refund(order, costs, delivered)
            self._review(customer, self._random.choice(basket), delivered)

    def _quantity(self, item: _Product) -> int:
        return self._random.choice((1, 1, 2, 3, 4) if item.price < 30 else (1, 1, 1, 1, 2))

    def _price_paid(self, item: _Product) -> float:
        return round(item.price * 0.8 * 4) / 4 if self._chance(0.15) else item.price

    def _status(self, shipped: date, delivered: date) -> str:
        if self._chance(0.05):
            return "CANC"
        if shipped > self._today:
            return "PEND"
        return "SHIP" if delivered > self._today else "DLVD"

    def _refund(self, order: int, costs: list[float], delivered: date) -> None:
        # Line by line, so an order can have several refunds.
        chance = 0.6 if self._chance(0.12) else 0
        for cost in costs:
            day = self._later(delivered, 1, 21)
            if self._chance(chance) and day <= self._today:
                self._add("refunds", order, cost, self._random.choice(words.REFUND_REASONS), day)

    def _review(self, customer: int, item: _Product, delivered: date) -> None:
        day = self._later(delivered, 1, 30)
        if self._chance(0.3) and day <= self._today:
            rating = min(5, max(1, round(self._random.gauss(item.quality, 1))))
            self._add("reviews", item.id, customer, rating, day)

    def _later(self, day: date, fewest: int, most: int) -> date:
        return day + timedelta(self._random.randint(fewest, most))

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability
