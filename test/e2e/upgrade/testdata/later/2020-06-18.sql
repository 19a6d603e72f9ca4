DELETE FROM products WHERE id = 4;

INSERT INTO coupons VALUES (3, 50);

INSERT INTO customers VALUES (8, 'Hal', '555-0101', NULL, 'hush-8', 0, NULL, '2001-09-09');

DELETE FROM customers WHERE id = 2;

UPDATE orders SET id = 13, updated = '2020-06-18 09:00:00' WHERE id = 7;

UPDATE orders SET status = 'open', updated = '2020-06-18 10:00:00' WHERE id = 6;

UPDATE cards SET number = '4000-008' WHERE number = '4000-002';

UPDATE cards SET points = 9 WHERE number = '4000-003';

DELETE FROM visits WHERE page = 'home' LIMIT 2;

INSERT INTO visits VALUES ('help', NULL);

UPDATE regions SET name = '西北' WHERE id = 1;

INSERT INTO sales_1 VALUES (4, 40);
