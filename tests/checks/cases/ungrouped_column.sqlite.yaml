only: [sqlite]
clean:
  taken from the row of a lone maximum: SELECT id, max(total) FROM orders GROUP BY customer_id
  inside an aggregate that the parser does not know: SELECT city, total(age) FROM customers GROUP BY city
  a column that no table declares: WITH c AS (SELECT rowid FROM payments) SELECT rowid FROM c GROUP BY rowid ORDER BY rowid
