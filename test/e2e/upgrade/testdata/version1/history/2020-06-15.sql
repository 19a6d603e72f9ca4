-- Only the server knows what the values become, so the table is read again.
ALTER TABLE products MODIFY code INT;

ALTER TABLE products DROP COLUMN legacy;

UPDATE products SET stock = 99 WHERE id = 1;

INSERT INTO customers VALUES (6, 'Flo', '555-0106', 'flo@example.com', 'hush-6', 0, 'car\rriage', '1985-07-01');

DELETE FROM customers WHERE id = 5;

INSERT INTO orders VALUES (7, 'open', 30.00, '2020-06-15 09:00:00', NULL);

UPDATE orders SET status = 'paid', updated = '2020-06-15 10:00:00' WHERE id = 1;

-- A late row: its date is that of a closed day.
INSERT INTO orders VALUES (8, 'open', 8.00, '2020-06-14 23:59:58', NULL);

UPDATE cards SET points = 11 WHERE number = '4000-001';

DELETE FROM visits WHERE page = 'home' LIMIT 1;

UPDATE regions SET name = '华南' WHERE id = 2;

UPDATE sales_1 SET pieces = 11 WHERE id = 1;
