suspect:
  an order with no customer: SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)
  with NOT in front: SELECT count(*) FROM customers WHERE NOT (id IN (SELECT customer_id FROM orders))
  through a CTE: WITH buyers AS (SELECT customer_id FROM orders) SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM buyers)
  in one branch of a union: SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM orders UNION SELECT 1)
  in a correlated subquery: >
    SELECT name FROM customers c WHERE c.id NOT IN (SELECT o.customer_id FROM orders o WHERE o.total < c.age)
  made by an outer join: >
    SELECT title FROM products WHERE id NOT IN (SELECT i.product_id FROM orders o LEFT JOIN items i ON i.order_id = o.id)
  written in the list: SELECT name FROM customers WHERE id NOT IN (1, NULL)
clean:
  NULLs left out: SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM orders WHERE customer_id IS NOT NULL)
  a filter happens to remove them: SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM orders WHERE total > 25)
  the answer is empty either way: SELECT name FROM customers WHERE id < 4 AND id NOT IN (SELECT customer_id FROM orders)
  plain IN: SELECT name FROM customers WHERE id IN (SELECT customer_id FROM orders)
