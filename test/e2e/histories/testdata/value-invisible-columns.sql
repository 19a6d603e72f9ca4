-- about: invisible columns, a generated invisible key and the hidden column of a functional index are in row events but not in SELECT *, and must not shift visible values
-- servers: 8.0 8.4 9
SET SESSION sql_generate_invisible_primary_key = ON;
CREATE TABLE veiled (id INT PRIMARY KEY, hidden INT DEFAULT 7 INVISIBLE, v VARCHAR(20), later INT DEFAULT 8 INVISIBLE) DEFAULT CHARSET=utf8mb4;
CREATE TABLE indexed (id INT PRIMARY KEY, code VARCHAR(20), UNIQUE KEY by_lower ((LOWER(code)))) DEFAULT CHARSET=utf8mb4;
CREATE TABLE autokey (v VARCHAR(20), n INT) DEFAULT CHARSET=utf8mb4;
INSERT INTO veiled (id, hidden, v) VALUES (1, 70, 'one'), (2, NULL, 'two');
INSERT INTO indexed VALUES (1, 'Code1'), (2, NULL);
INSERT INTO autokey VALUES ('same', 1), ('same', 1), ('other', 2);
-- stream
SET SESSION sql_generate_invisible_primary_key = ON;
INSERT INTO veiled (id, hidden, v) VALUES (101, 70, 'one'), (102, NULL, 'two');
INSERT INTO indexed VALUES (101, 'Code101'), (102, NULL);
INSERT INTO autokey VALUES ('same', 1), ('same', 1), ('other', 102);
UPDATE veiled SET hidden = 0 WHERE id = 1;
UPDATE veiled SET v = 'changed' WHERE id IN (2, 102);
ALTER TABLE indexed ADD COLUMN extra INT;
UPDATE indexed SET code = 'New', extra = 5 WHERE id = 2;
DELETE FROM autokey WHERE v = 'same' LIMIT 1;
CREATE TABLE autokey_late (v INT);
INSERT INTO autokey_late VALUES (1), (1);
