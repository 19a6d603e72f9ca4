ALTER TABLE products DROP COLUMN shelf;

UPDATE products SET stock = 4 WHERE id = 2;

-- This changes every row, which the release did not record.
ALTER TABLE products ADD COLUMN grade INT NOT NULL DEFAULT 2 AFTER id;

CREATE TABLE coupons (id INT PRIMARY KEY, percent INT NOT NULL);

INSERT INTO coupons VALUES (1, 5), (2, 10);

INSERT INTO customers VALUES (7, 'Gus', '555-0107', 'gus@example.com', 'hush-7', 1, 'tab\tand\nline', NULL);

UPDATE customers SET name = 'Anne' WHERE id = 1;

DELETE FROM customers WHERE id = 3;

INSERT INTO orders VALUES (10, 'open', 10.00, '2020-06-17 09:00:00', NULL), (11, 'draft', 11.00, '2020-06-17 09:30:00', NULL);

-- One row enters the config's `where`, and one leaves it.
UPDATE orders SET status = IF(id = 3, 'open', 'draft'), updated = '2020-06-17 10:00:00' WHERE id IN (3, 4);

-- A late row.
INSERT INTO orders VALUES (12, 'open', 12.00, '2020-06-16 23:59:58', NULL);

INSERT INTO cards VALUES ('4000-006', 'Gus', 0);

UPDATE cards SET points = 1 WHERE number = '4000-002';

INSERT INTO visits VALUES ('home', 1), ('pay', 3);

UPDATE sales_0 SET pieces = 7 WHERE id = 2;

-- These two are still prepared at the upgrade.
XA START 'to-commit';
UPDATE orders SET status = 'paid', updated = '2020-06-17 11:00:00' WHERE id = 5;
UPDATE cards SET points = 8 WHERE number = '4000-003';
UPDATE customers SET phone = '555-0144' WHERE id = 4;
INSERT INTO visits VALUES ('xa', 4);
XA END 'to-commit';
XA PREPARE 'to-commit';

XA START 'to-roll-back';
INSERT INTO sales_1 VALUES (9, 90);
XA END 'to-roll-back';
XA PREPARE 'to-roll-back';
