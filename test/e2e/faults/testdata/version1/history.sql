CREATE TABLE orders (id INT PRIMARY KEY, item VARCHAR(20), amount DECIMAL(8,2), paid DATETIME) CHARSET utf8mb4;
CREATE TABLE visits (page VARCHAR(9), seconds INT) CHARSET utf8mb4;
INSERT INTO orders VALUES (1, '茶', 12.5, '2020-06-14 09:15:00'), (2, 'pot', 80, NULL), (3, NULL, -0.05, '2020-06-14 23:59:59');
INSERT INTO visits VALUES ('home', 1), ('home', 1), ('cart', 2);
-- daybook sync 2020-06-14
UPDATE orders SET amount = 75 WHERE id = 2;
ALTER TABLE orders ADD channel VARCHAR(9) NOT NULL DEFAULT 'web';
DELETE FROM orders WHERE id = 3;
INSERT INTO orders VALUES (4, 'cup', 9.9, '2020-06-15 08:00:00', 'till');
DELETE FROM visits WHERE page = 'home' LIMIT 1;
UPDATE visits SET seconds = 3 WHERE page = 'cart';
-- daybook sync 2020-06-15
