suspect:
  BETWEEN two dates: SELECT count(*) FROM orders WHERE placed_at BETWEEN '2024-01-01' AND '2024-01-31'
  up to a date: SELECT id FROM orders WHERE placed_at <= '2024-01-31'
  written backwards: SELECT id FROM orders WHERE '2024-01-31' >= placed_at
  equal to a date: SELECT id FROM orders WHERE placed_at = '2024-01-15'
  through a subquery: SELECT sum(total) FROM (SELECT total, placed_at AS moment FROM orders) o WHERE moment <= '2024-01-31'
clean:
  a half-open range: SELECT id FROM orders WHERE placed_at >= '2024-01-01' AND placed_at < '2024-02-01'
  to the last second: SELECT id FROM orders WHERE placed_at BETWEEN '2024-01-01' AND '2024-01-31 23:59:59'
  nothing happened on that day: SELECT id FROM orders WHERE placed_at <= '2024-01-30'
  that day's rows fail another filter: SELECT id FROM orders WHERE placed_at <= '2024-01-31' AND total > 60
  a column of plain dates: SELECT id FROM orders WHERE due BETWEEN '2024-01-01' AND '2024-01-31'
