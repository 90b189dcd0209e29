# Five house conventions for the `demo` shop, which its schema does not reveal. A model wrote these
# questions and their SQL. The first six of each convention are asked and corrected; the other ten
# are the test. A line is "question | right query", and {} stands for the convention's condition.
conventions:
  - condition: status = 'DLVD'
    comments:
      - Revenue counts only orders with status 'DLVD'.
      - Wrong, revenue is the total of orders whose status is 'DLVD'.
      - We only count status 'DLVD' as revenue.
    questions:
      - What is our total revenue? | SELECT sum(total) FROM orders WHERE {}
      - How much revenue came from customer 12? | SELECT sum(total) FROM orders WHERE {} AND customer_id = 12
      - What was the revenue in 2024? | SELECT sum(total) FROM orders WHERE {} AND order_date LIKE '2024%'
      - Show the revenue for each customer id. | SELECT customer_id, sum(total) FROM orders WHERE {} GROUP BY customer_id
      - How much revenue have we made since 2025-03-01? | SELECT sum(total) FROM orders WHERE {} AND order_date >= '2025-03-01'
      - What is the revenue from orders with a total over 200? | SELECT sum(total) FROM orders WHERE {} AND total > 200
      - How much revenue has the shop made overall? | SELECT sum(total) FROM orders WHERE {}
      - What was the revenue in 2023? | SELECT sum(total) FROM orders WHERE {} AND order_date LIKE '2023%'
      - Give me the revenue from orders with a total under 50. | SELECT sum(total) FROM orders WHERE {} AND total < 50
      - What revenue did customers with an id below 100 bring? | SELECT sum(total) FROM orders WHERE {} AND customer_id < 100
      - List the revenue per order date. | SELECT order_date, sum(total) FROM orders WHERE {} GROUP BY order_date
      - What is the revenue from customers in Germany? | SELECT sum(total) FROM orders JOIN customers ON customers.id = customer_id WHERE {} AND country = 'Germany'
      - How much revenue did we have before 2024-07-01? | SELECT sum(total) FROM orders WHERE {} AND order_date < '2024-07-01'
      - Break down revenue by customer country. | SELECT country, sum(total) FROM orders JOIN customers ON customers.id = customer_id WHERE {} GROUP BY country
      - Tell me our all-time revenue. | SELECT sum(total) FROM orders WHERE {}
      - What revenue came from orders with an id above 2000? | SELECT sum(total) FROM orders WHERE {} AND id > 2000
  - condition: price >= 80
    comments:
      - A premium product has a price of 80 or more.
      - Premium means price >= 80.
      - No, premium products are those with price at least 80.
    questions:
      - How many premium products are there? | SELECT count(*) FROM products WHERE {}
      - List the names of the premium products. | SELECT name FROM products WHERE {}
      - What is the average price of a premium product? | SELECT avg(price) FROM products WHERE {}
      - Show the ids of all premium products. | SELECT id FROM products WHERE {}
      - How many premium products are in category 2? | SELECT count(*) FROM products WHERE {} AND category_id = 2
      - Give the name and price of each premium product. | SELECT name, price FROM products WHERE {}
      - Count our premium products. | SELECT count(*) FROM products WHERE {}
      - What is the lowest price among premium products? | SELECT min(price) FROM products WHERE {}
      - What is the name of the cheapest premium product? | SELECT name FROM products WHERE {} ORDER BY price LIMIT 1
      - Show the number of premium products for each category id. | SELECT category_id, count(*) FROM products WHERE {} GROUP BY category_id
      - What do the prices of all premium products add up to? | SELECT sum(price) FROM products WHERE {}
      - Name the premium products in category 3. | SELECT name FROM products WHERE {} AND category_id = 3
      - List the prices of premium products from highest to lowest. | SELECT price FROM products WHERE {} ORDER BY price DESC
      - How many premium products cost less than 200? | SELECT count(*) FROM products WHERE {} AND price < 200
      - Show the id and name of every premium product. | SELECT id, name FROM products WHERE {}
      - How many order items are for premium products? | SELECT count(*) FROM order_items JOIN products ON products.id = product_id WHERE {}
  - condition: rating <= 2
    comments:
      - A complaint is a review with a rating of 2 or less.
      - Complaints are reviews with rating <= 2.
      - By complaints we mean reviews whose rating is at most 2.
    questions:
      - How many complaints have we had? | SELECT count(*) FROM reviews WHERE {}
      - List the ids of all complaints. | SELECT id FROM reviews WHERE {}
      - How many complaints does product 5 have? | SELECT count(*) FROM reviews WHERE {} AND product_id = 5
      - Show the number of complaints for each product id. | SELECT product_id, count(*) FROM reviews WHERE {} GROUP BY product_id
      - What is the average rating of a complaint? | SELECT avg(rating) FROM reviews WHERE {}
      - How many complaints were there in 2024? | SELECT count(*) FROM reviews WHERE {} AND review_date LIKE '2024%'
      - Count the complaints. | SELECT count(*) FROM reviews WHERE {}
      - Show the review dates of all complaints. | SELECT review_date FROM reviews WHERE {}
      - How many complaints are about product 12? | SELECT count(*) FROM reviews WHERE {} AND product_id = 12
      - Give the number of complaints per customer id. | SELECT customer_id, count(*) FROM reviews WHERE {} GROUP BY customer_id
      - How many different customers made a complaint? | SELECT count(DISTINCT customer_id) FROM reviews WHERE {}
      - How many complaints came in after 2025-01-31? | SELECT count(*) FROM reviews WHERE {} AND review_date > '2025-01-31'
      - List the id and rating of each complaint. | SELECT id, rating FROM reviews WHERE {}
      - How many complaints are there for each rating? | SELECT rating, count(*) FROM reviews WHERE {} GROUP BY rating
      - What is the date of the earliest complaint? | SELECT min(review_date) FROM reviews WHERE {}
      - How many different products have a complaint? | SELECT count(DISTINCT product_id) FROM reviews WHERE {}
  - condition: signup_date < '2023-04-01'
    comments:
      - Pioneers are customers with a signup_date before 2023-04-01.
      - A pioneer customer signed up before 2023-04-01.
      - Pioneer means that the signup date is before 2023-04-01.
    questions:
      - How many pioneer customers do we have? | SELECT count(*) FROM customers WHERE {}
      - List the names of the pioneers. | SELECT name FROM customers WHERE {}
      - How many pioneer customers live in France? | SELECT count(*) FROM customers WHERE {} AND country = 'France'
      - Show the number of pioneers in each country. | SELECT country, count(*) FROM customers WHERE {} GROUP BY country
      - What are the ids of our pioneer customers? | SELECT id FROM customers WHERE {}
      - Give the name and city of every pioneer. | SELECT name, city FROM customers WHERE {}
      - Count the pioneer customers. | SELECT count(*) FROM customers WHERE {}
      - Name the pioneer customers from Germany. | SELECT name FROM customers WHERE {} AND country = 'Germany'
      - How many pioneers are there per city? | SELECT city, count(*) FROM customers WHERE {} GROUP BY city
      - What is the latest signup date of a pioneer? | SELECT max(signup_date) FROM customers WHERE {}
      - Show the name and country of each pioneer customer. | SELECT name, country FROM customers WHERE {}
      - How many pioneers live in Berlin? | SELECT count(*) FROM customers WHERE {} AND city = 'Berlin'
      - List the signup dates of all pioneers. | SELECT signup_date FROM customers WHERE {}
      - How many orders did pioneer customers place? | SELECT count(*) FROM orders JOIN customers ON customers.id = customer_id WHERE {}
      - What are the ids of the pioneers in Spain? | SELECT id FROM customers WHERE {} AND country = 'Spain'
      - What is the highest id among pioneer customers? | SELECT max(id) FROM customers WHERE {}
  - condition: carrier = 'DHL'
    comments:
      - Express shipments are the ones with carrier 'DHL'.
      - Express means that the carrier is 'DHL'.
      - Only shipments by the carrier 'DHL' are express.
    questions:
      - How many express shipments are there? | SELECT count(*) FROM shipments WHERE {}
      - List the order ids of express shipments. | SELECT order_id FROM shipments WHERE {}
      - How many express shipments went out in 2024? | SELECT count(*) FROM shipments WHERE {} AND ship_date LIKE '2024%'
      - Show the ship dates of all express shipments. | SELECT ship_date FROM shipments WHERE {}
      - Count the express shipments for each ship date. | SELECT ship_date, count(*) FROM shipments WHERE {} GROUP BY ship_date
      - What are the ids of the express shipments? | SELECT id FROM shipments WHERE {}
      - What is the number of express shipments? | SELECT count(*) FROM shipments WHERE {}
      - How many express shipments have no delivery date? | SELECT count(*) FROM shipments WHERE {} AND delivery_date IS NULL
      - Show the id and delivery date of each express shipment. | SELECT id, delivery_date FROM shipments WHERE {}
      - How many express shipments left after 2025-05-31? | SELECT count(*) FROM shipments WHERE {} AND ship_date > '2025-05-31'
      - List the delivery dates of express shipments. | SELECT delivery_date FROM shipments WHERE {}
      - How many express shipments are for orders with an id below 500? | SELECT count(*) FROM shipments WHERE {} AND order_id < 500
      - Give the order id and ship date of every express shipment. | SELECT order_id, ship_date FROM shipments WHERE {}
      - How many express shipments were sent in 2023? | SELECT count(*) FROM shipments WHERE {} AND ship_date LIKE '2023%'
      - What is the average total of orders with an express shipment? | SELECT avg(total) FROM orders JOIN shipments ON orders.id = order_id WHERE {}
      - On how many different ship dates did express shipments go out? | SELECT count(DISTINCT ship_date) FROM shipments WHERE {}

# These need no convention, though many use the same tables and columns. The first ten are asked
# and judged along with the corrections; the other fifty are the test.
ordinary:
  - How many orders are there? | SELECT count(*) FROM orders
  - What is the average order total? | SELECT avg(total) FROM orders
  - How many products do we sell? | SELECT count(*) FROM products
  - What is the highest price of a product? | SELECT max(price) FROM products
  - How many reviews have been written? | SELECT count(*) FROM reviews
  - What is the average rating of product 3? | SELECT avg(rating) FROM reviews WHERE product_id = 3
  - How many customers live in Spain? | SELECT count(*) FROM customers WHERE country = 'Spain'
  - What is the latest signup date? | SELECT max(signup_date) FROM customers
  - How many shipments are there for each carrier? | SELECT carrier, count(*) FROM shipments GROUP BY carrier
  - List the ids of shipments without a delivery date. | SELECT id FROM shipments WHERE delivery_date IS NULL
  - Count the orders for each status. | SELECT status, count(*) FROM orders GROUP BY status
  - What is the largest order total? | SELECT max(total) FROM orders
  - How many orders did customer 7 place? | SELECT count(*) FROM orders WHERE customer_id = 7
  - How many orders were placed in 2024? | SELECT count(*) FROM orders WHERE order_date LIKE '2024%'
  - List the ids of orders with a total above 700. | SELECT id FROM orders WHERE total > 700
  - What is the date of the most recent order? | SELECT max(order_date) FROM orders
  - How many different customers have ordered? | SELECT count(DISTINCT customer_id) FROM orders
  - Show the number of orders per customer id. | SELECT customer_id, count(*) FROM orders GROUP BY customer_id
  - What is the average total for each order status? | SELECT status, avg(total) FROM orders GROUP BY status
  - How many orders came from customers in France? | SELECT count(*) FROM orders JOIN customers ON customers.id = customer_id WHERE country = 'France'
  - List the names of all products. | SELECT name FROM products
  - What is the average product price? | SELECT avg(price) FROM products
  - What is the name of the cheapest product? | SELECT name FROM products ORDER BY price LIMIT 1
  - How many products cost less than 30? | SELECT count(*) FROM products WHERE price < 30
  - Show the number of products for each category id. | SELECT category_id, count(*) FROM products GROUP BY category_id
  - What is the price of the Yoga Mat? | SELECT price FROM products WHERE name = 'Yoga Mat'
  - Name the products in category 1. | SELECT name FROM products WHERE category_id = 1
  - Give the name and price of products priced above 200. | SELECT name, price FROM products WHERE price > 200
  - List the names of the categories. | SELECT name FROM categories
  - How many products are in the Kitchen category? | SELECT count(*) FROM products JOIN categories ON categories.id = category_id WHERE categories.name = 'Kitchen'
  - What is the average rating over all reviews? | SELECT avg(rating) FROM reviews
  - How many reviews have a rating of 5? | SELECT count(*) FROM reviews WHERE rating = 5
  - Count the reviews for each rating. | SELECT rating, count(*) FROM reviews GROUP BY rating
  - How many reviews does product 12 have? | SELECT count(*) FROM reviews WHERE product_id = 12
  - Show the average rating for each product id. | SELECT product_id, avg(rating) FROM reviews GROUP BY product_id
  - What is the date of the latest review? | SELECT max(review_date) FROM reviews
  - How many different customers wrote a review? | SELECT count(DISTINCT customer_id) FROM reviews
  - How many reviews were written in 2023? | SELECT count(*) FROM reviews WHERE review_date LIKE '2023%'
  - How many customers are there? | SELECT count(*) FROM customers
  - List the names of customers in Japan. | SELECT name FROM customers WHERE country = 'Japan'
  - Show the number of customers per city. | SELECT city, count(*) FROM customers GROUP BY city
  - How many customers signed up after 2025-01-31? | SELECT count(*) FROM customers WHERE signup_date > '2025-01-31'
  - What is the name of customer 300? | SELECT name FROM customers WHERE id = 300
  - How many customers live in Paris? | SELECT count(*) FROM customers WHERE city = 'Paris'
  - List the ids of customers with no city. | SELECT id FROM customers WHERE city IS NULL
  - What is the signup date of customer 250? | SELECT signup_date FROM customers WHERE id = 250
  - How many shipments are there? | SELECT count(*) FROM shipments
  - List the different carriers. | SELECT DISTINCT carrier FROM shipments
  - How many shipments did UPS carry? | SELECT count(*) FROM shipments WHERE carrier = 'UPS'
  - How many shipments went out in 2023? | SELECT count(*) FROM shipments WHERE ship_date LIKE '2023%'
  - Show the number of shipments per ship date. | SELECT ship_date, count(*) FROM shipments GROUP BY ship_date
  - What is the carrier of shipment 40? | SELECT carrier FROM shipments WHERE id = 40
  - How many shipments have a delivery date? | SELECT count(*) FROM shipments WHERE delivery_date IS NOT NULL
  - How many refunds are there? | SELECT count(*) FROM refunds
  - What is the total amount refunded? | SELECT sum(amount) FROM refunds
  - Count the refunds for each reason. | SELECT reason, count(*) FROM refunds GROUP BY reason
  - What is the largest refund amount? | SELECT max(amount) FROM refunds
  - What is the total quantity of all order items? | SELECT sum(quantity) FROM order_items
  - What is the average unit price of an order item? | SELECT avg(unit_price) FROM order_items
  - Show the quantity sold for each product id. | SELECT product_id, sum(quantity) FROM order_items GROUP BY product_id
