ALTER TABLE products ADD COLUMN channel VARCHAR(8) NOT NULL DEFAULT 'web' AFTER title;

ALTER TABLE products RENAME COLUMN title TO name;

ALTER TABLE products MODIFY stock BIGINT NOT NULL, MODIFY price DECIMAL(10,3);

INSERT INTO products VALUES (5, 'urn', 'till', 5000000000, 5, 'D4', 1234567.891, '2020-06-16 08:00:00');

UPDATE customers SET phone = '555-0199', vip = 1 WHERE id = 2;

XA START 'early';
UPDATE orders SET total = 31.00, updated = '2020-06-16 09:00:00' WHERE id = 7;
XA END 'early';
XA PREPARE 'early';

XA COMMIT 'early';

-- A row that is dated ahead lands two days on, after the upgrade.
INSERT INTO orders VALUES (9, 'open', 9.00, '2020-06-18 07:00:00', NULL);

INSERT INTO cards VALUES ('4000-005', 'Flo', 0);

TRUNCATE sales_0;

INSERT INTO sales_0 VALUES (1, 4), (2, 5), (3, 6);

INSERT INTO visits VALUES ('cart', 2);
