-- about: changing a primary key removes the old row, also when keys shift or swap, and the last of several changes in one transaction wins
CREATE TABLE slots (id INT PRIMARY KEY, v VARCHAR(20)) DEFAULT CHARSET=utf8mb4;
INSERT INTO slots VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e');
-- stream
UPDATE slots SET id = id + 1 ORDER BY id DESC;
BEGIN;
UPDATE slots SET id = -1 WHERE id = 2;
UPDATE slots SET id = 2 WHERE id = 3;
UPDATE slots SET id = 3 WHERE id = -1;
COMMIT;
BEGIN;
UPDATE slots SET id = 900, v = 'moved' WHERE id = 4;
INSERT INTO slots VALUES (4, 'reused'), (7, 'brief');
DELETE FROM slots WHERE id IN (5, 7);
INSERT INTO slots VALUES (5, 'back');
UPDATE slots SET v = 'once' WHERE id = 6;
UPDATE slots SET v = 'twice' WHERE id = 6;
COMMIT;
