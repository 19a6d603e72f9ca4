CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, phone VARCHAR(20), email VARCHAR(40), passwd VARCHAR(20),
  vip TINYINT(1) NOT NULL, note TEXT, born DATE);

CREATE TABLE orders (id BIGINT PRIMARY KEY, status ENUM('draft', 'open', 'paid') NOT NULL, total DECIMAL(10,2) NOT NULL,
  created DATETIME NOT NULL, updated DATETIME);

CREATE TABLE cards (number CHAR(8) PRIMARY KEY, holder VARCHAR(20) NOT NULL, points INT NOT NULL);

CREATE TABLE visits (page VARCHAR(9) NOT NULL, seconds INT);

CREATE TABLE regions (id INT PRIMARY KEY, name VARCHAR(20) CHARSET gbk);

CREATE TABLE sales_0 (id INT PRIMARY KEY, pieces INT NOT NULL);

CREATE TABLE sales_1 (id INT PRIMARY KEY, pieces INT NOT NULL);

CREATE TABLE products (id INT PRIMARY KEY, title VARCHAR(10), legacy INT, stock INT NOT NULL, code VARCHAR(9), shelf CHAR(2),
  price DECIMAL(6,2), listed TIMESTAMP NULL);

CREATE TABLE drafts (id INT PRIMARY KEY);

INSERT INTO customers VALUES (1, 'Ann', '555-0101', 'ann@example.com', 'hush-1', 1, 'a\ttab', '1990-01-31'),
  (2, '李雷', '555-0102', NULL, 'hush-2', 0, 'two\nlines', '1969-12-31'), (3, 'Cy', NULL, 'cy@example.com', NULL, 0, NULL, NULL),
  (4, 'Di', '555-0104', 'di@example.com', 'hush-4', 1, 'back\\slash', '2000-02-29'), (5, 'Ed', '555-0105', NULL, NULL, 0, '', NULL);

INSERT INTO orders VALUES (1, 'open', 12.50, '2020-06-13 09:15:00', NULL), (2, 'paid', 80.00, '2020-06-14 10:00:00', NULL),
  (3, 'draft', 5.00, '2020-06-14 11:00:00', NULL), (4, 'open', 0.05, '2020-06-14 23:59:59', NULL),
  (5, 'open', 7.25, '2020-06-14 08:00:00', NULL), (6, 'draft', 1.10, '2020-06-14 08:30:00', NULL);

INSERT INTO cards VALUES ('4000-001', 'Ann', 10), ('4000-002', 'Cy', 0), ('4000-003', 'Di', 7), ('4000-004', 'Ed', 1);

INSERT INTO visits VALUES ('home', 1), ('home', 1), ('home', 1), ('cart', 2), ('help', NULL);

INSERT INTO regions VALUES (1, '华北'), (2, '华东');

INSERT INTO sales_0 VALUES (1, 1), (2, 2), (3, 3);

INSERT INTO sales_1 VALUES (1, 10), (2, 20), (3, 30);

INSERT INTO products VALUES (1, '茶', 9, 100, '007', 'A1', 12.50, '2020-06-14 09:15:00'), (2, 'pot', NULL, 5, '12', 'B2', 80.00, NULL),
  (3, 'cup', 9, 40, NULL, 'C3', 9.90, '2020-06-13 20:00:00'), (4, 'tray', 8, 2, '4', NULL, 3.00, '2020-06-01 00:00:00');
