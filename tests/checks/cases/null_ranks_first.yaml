only: [sqlite, mysql]
suspect:
  the youngest: SELECT name FROM customers ORDER BY age LIMIT 1
  by position: SELECT name, age FROM customers ORDER BY 2 LIMIT 2
  the lowest mean: SELECT city, avg(age) AS mean FROM customers GROUP BY city ORDER BY mean LIMIT 1
  in a subquery: SELECT total FROM orders WHERE id = (SELECT id FROM orders ORDER BY due LIMIT 1)
  in a ranking: SELECT name FROM (SELECT name, rank() OVER (ORDER BY age) AS place FROM customers) t WHERE place = 1
clean:
  NULLs left out: SELECT name FROM customers WHERE age IS NOT NULL ORDER BY age LIMIT 1
  the other end: SELECT id FROM orders ORDER BY due DESC LIMIT 1
  a whole list: SELECT name FROM customers ORDER BY age
  nothing spent is the least spent: >
    SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id ORDER BY sum(o.total) LIMIT 1
  nothing but NULL: SELECT name FROM customers WHERE city = 'Nice' ORDER BY age LIMIT 1
