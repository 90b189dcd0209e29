note:
  a later month: SELECT sum(total) FROM orders WHERE placed_at >= '2024-03-01' AND placed_at < '2024-04-01'
  since today: SELECT count(*) FROM orders WHERE due >= CURRENT_DATE
  a later year: SELECT goal FROM targets WHERE fiscal_year = 2024
  one side of a comparison: >
    SELECT sum(CASE WHEN fiscal_year = 2023 THEN goal END), sum(CASE WHEN fiscal_year = 2024 THEN goal END) FROM targets
  half a quarter is missing: SELECT sum(total) FROM orders WHERE placed_at >= '2024-01-01' AND placed_at < '2024-04-01'
clean:
  a quiet spell inside the data: SELECT id FROM orders WHERE placed_at >= '2024-01-20' AND placed_at < '2024-01-25'
  the newest day itself: SELECT id FROM orders WHERE placed_at >= '2024-02-14'
  before the data: SELECT goal FROM targets WHERE fiscal_year = 2019
  an open end: SELECT id FROM orders WHERE placed_at < '2030-01-01'
  a far end that only closes the range: SELECT id FROM orders WHERE placed_at >= '2024-01-01' AND placed_at < '2099-01-01'
  a number that is no year: SELECT goal FROM targets WHERE goal = 2024
