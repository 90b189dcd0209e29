only: [sqlite]
suspect:
  before a day: SELECT id FROM orders WHERE due < 2024-02-20
  in a range: SELECT id FROM orders WHERE due BETWEEN '2024-01-01' AND 2024-02-20
clean:
  quoted: SELECT id FROM orders WHERE due < '2024-02-20'
  the same rows either way: SELECT id FROM orders WHERE due > 2020-01-01
  plain arithmetic: SELECT id FROM orders WHERE total < 100 - 20 - 10
