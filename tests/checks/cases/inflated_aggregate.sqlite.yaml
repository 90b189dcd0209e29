only: [sqlite]
suspect:
  a subquery with no alias: SELECT sum(total) FROM (SELECT id, total FROM orders) JOIN items ON order_id = id
clean:
  the same, one to one: SELECT sum(total) FROM (SELECT id, total FROM orders) JOIN shipments ON order_ref = id
  FILTER leaves one child each: SELECT sum(total) FILTER (WHERE product_id = 1) FROM orders JOIN items ON order_id = id
  a table function: SELECT count(*) FROM customers, json_each('[1, 2]')
