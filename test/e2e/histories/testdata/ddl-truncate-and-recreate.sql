-- about: TRUNCATE and DROP remove earlier rows, a recreated table has only its new columns, and a temporary table of the same name changes nothing
CREATE TABLE emptied (id INT AUTO_INCREMENT PRIMARY KEY, v VARCHAR(10)) DEFAULT CHARSET=utf8mb4;
CREATE TABLE stays_empty (id INT PRIMARY KEY);
CREATE TABLE reborn (id INT PRIMARY KEY, v INT);
CREATE TABLE kept (id INT PRIMARY KEY);
INSERT INTO emptied (v) VALUES ('a'), ('b'), ('c');
INSERT INTO stays_empty VALUES (1), (2);
INSERT INTO reborn VALUES (1, 1), (2, 2);
INSERT INTO kept VALUES (1), (2);
-- stream
INSERT INTO emptied (v) VALUES ('d');
TRUNCATE TABLE emptied;
INSERT INTO emptied (v) VALUES ('fresh');
truncate `stays_empty`;
INSERT INTO reborn VALUES (3, 3);
DROP TABLE IF EXISTS reborn;
CREATE TABLE reborn (code VARCHAR(10) PRIMARY KEY, id INT UNSIGNED) DEFAULT CHARSET=utf8mb4;
INSERT INTO reborn VALUES ('x', 4000000000);
CREATE TABLE IF NOT EXISTS kept (other VARCHAR(5), cols INT);
CREATE TEMPORARY TABLE kept (id INT);
INSERT INTO kept VALUES (99);
DROP TEMPORARY TABLE kept;
INSERT INTO kept VALUES (3);
