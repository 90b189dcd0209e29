suspect:
  sorted: SELECT title FROM products ORDER BY stock DESC LIMIT 1
  sorted by an alias, through a CTE: WITH p AS (SELECT title, stock FROM products) SELECT title, stock AS units FROM p ORDER BY units
  compared: SELECT title FROM products WHERE stock > '50'
  BETWEEN: SELECT title FROM products WHERE stock BETWEEN '5' AND '50'
  the maximum: SELECT max(stock) FROM products
  beside a placeholder: SELECT title FROM products ORDER BY weight DESC LIMIT 1
clean:
  cast first: SELECT title FROM products ORDER BY CAST(stock AS DECIMAL) DESC LIMIT 1
  numbers of one width: SELECT title, code FROM products ORDER BY code
  the maximum of one width: SELECT max(code) FROM products
  codes with a leading zero: SELECT name FROM customers ORDER BY zip
  words: SELECT title FROM products ORDER BY title
  equality: SELECT title FROM products WHERE stock = '9'
