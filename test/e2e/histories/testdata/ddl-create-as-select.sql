-- about: CREATE TABLE AS SELECT, logged as DDL and rows in one transaction, gives the new table with its rows (5.7 refuses it with GTIDs on)
-- servers: 8.0 8.4 9 mariadb
SET NAMES utf8mb4;
CREATE TABLE sales (id INT PRIMARY KEY, shop VARCHAR(10), amount DECIMAL(8,2)) DEFAULT CHARSET=utf8mb4;
INSERT INTO sales VALUES (1, 'north', 1.50), (2, 'north', 2.25), (3, '南', 9.00);
-- stream
SET NAMES utf8mb4;
CREATE TABLE backup AS SELECT * FROM sales;
CREATE TABLE totals (PRIMARY KEY (shop)) SELECT shop, SUM(amount), COUNT(*) AS n FROM sales GROUP BY shop;
CREATE TABLE nothing AS SELECT * FROM sales WHERE FALSE;
UPDATE totals SET n = 0 WHERE shop = 'north';
DELETE FROM backup WHERE id = 1;
