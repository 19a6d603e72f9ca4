-- about: no row is lost when a composite key has a skewed first column, differs from column order, or leads with an ENUM that is not in alphabetical order
CREATE TABLE entries (seq INT NOT NULL, v INT, tenant INT NOT NULL, PRIMARY KEY (tenant, seq));
INSERT INTO entries SELECT n - 500, n, IF(n < 900, 1, n) FROM (SELECT a.d + 10 * b.d + 100 * c.d AS n FROM
  (SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9) a,
  (SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9) b,
  (SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9) c) s;
CREATE TABLE staged (stage ENUM('new', 'done', 'archived') NOT NULL, seq INT NOT NULL, v INT, PRIMARY KEY (stage, seq)) DEFAULT CHARSET=utf8mb4;
INSERT INTO staged SELECT 1 + v % 3, v DIV 3, v FROM entries;
CREATE TABLE pairs (a VARCHAR(10) NOT NULL, b VARCHAR(10) NOT NULL, v INT, PRIMARY KEY (a, b)) DEFAULT CHARSET=utf8mb4;
INSERT INTO pairs VALUES ('ab', 'c', 1), ('a', 'bc', 2), ('a,b', 'c', 3), ('a', 'b,c', 4), ('', 'abc', 5), ('abc', '', 6);
-- stream
UPDATE entries SET v = -v WHERE tenant = 1 AND seq % 100 = 0;
DELETE FROM entries WHERE tenant = 1 AND seq = -500;
INSERT INTO entries VALUES (-500, 0, 0);
UPDATE staged SET v = 0 WHERE stage = 'archived' AND seq < 5;
DELETE FROM pairs WHERE v IN (1, 4);
UPDATE pairs SET v = 50 WHERE v = 5;
