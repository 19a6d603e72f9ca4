-- about: rows are read with the columns of their own time across drop, re-add, rename, name swap and reorder
CREATE TABLE shape (id INT PRIMARY KEY, a INT, b INT, c INT, d VARCHAR(10)) DEFAULT CHARSET=utf8mb4;
INSERT INTO shape VALUES (1, 11, 12, 13, 'one'), (2, 21, 22, 23, 'two');
-- stream
INSERT INTO shape VALUES (3, 31, 32, 33, 'three');
ALTER TABLE shape DROP COLUMN b;
INSERT INTO shape VALUES (4, 41, 43, 'four');
ALTER TABLE shape ADD COLUMN b INT AFTER a;
INSERT INTO shape VALUES (5, 51, 52, 53, 'five');
ALTER TABLE shape CHANGE a c INT, CHANGE c a INT;
INSERT INTO shape (id, a, b, c, d) VALUES (6, 61, 62, 63, 'six');
ALTER TABLE shape MODIFY a INT FIRST, CHANGE D label VARCHAR(10) AFTER id;
UPDATE shape SET b = 0 WHERE id = 2;
ALTER TABLE shape CHANGE id shape_id INT NOT NULL;
DELETE FROM shape WHERE shape_id = 4;
