note:
  two largest orders: SELECT id FROM orders ORDER BY total DESC LIMIT 1
  tied counts, by alias: SELECT product_id, count(*) AS n FROM items GROUP BY product_id ORDER BY n DESC LIMIT 2
  after an offset: SELECT id FROM orders ORDER BY total LIMIT 1 OFFSET 3
  a computed key: SELECT id, total FROM orders ORDER BY -total LIMIT 1
  in a subquery: SELECT quantity FROM items WHERE order_id = (SELECT id FROM orders ORDER BY total DESC LIMIT 1)
  in a CTE, by an alias that the CTE hands on: >
    WITH best AS (SELECT id, total AS spent FROM orders ORDER BY spent DESC LIMIT 1) SELECT id, spent FROM best
clean:
  by a position under a star: SELECT * FROM orders ORDER BY 1 LIMIT 1
  the whole tie is kept: SELECT id FROM orders ORDER BY total DESC LIMIT 2
  a second key breaks it: SELECT id FROM orders ORDER BY total DESC, placed_at LIMIT 1
  tied rows look the same: SELECT city FROM shipments ORDER BY fee DESC LIMIT 1
  no order at all: SELECT id FROM orders LIMIT 1
