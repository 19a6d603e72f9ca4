XA COMMIT 'to-commit';

XA ROLLBACK 'to-roll-back';

UPDATE products SET price = 2.500 WHERE id = 3;

UPDATE coupons SET percent = 15 WHERE id = 2;

UPDATE customers SET note = 'again\tand again' WHERE id IN (1, 7);

-- This one was inserted earlier in the day, outside the config's `where`.
UPDATE orders SET status = 'open' WHERE id = 11;

DELETE FROM orders WHERE id IN (2, 10);

-- A late change.
UPDATE orders SET total = 8.80 WHERE id = 8;

-- Hidden keys from the first read, from a closed day's journal and from the open day's.
UPDATE cards SET points = points + 100 WHERE number IN ('4000-001', '4000-005', '4000-006');

DELETE FROM cards WHERE number = '4000-004';

INSERT INTO cards VALUES ('4000-007', 'Hal', 2);

DELETE FROM visits WHERE page = 'cart' LIMIT 1;

UPDATE sales_1 SET pieces = 22 WHERE id = 2;

DELETE FROM sales_0 WHERE id = 3;
