-- about: a cascade starts two tables away, in a database that is not captured
CREATE DATABASE outside;
CREATE TABLE outside.top (id INT PRIMARY KEY);
CREATE TABLE outside.middle (id INT PRIMARY KEY, top INT, FOREIGN KEY (top) REFERENCES outside.top (id) ON DELETE CASCADE);
CREATE TABLE leaf (id INT PRIMARY KEY, middle INT, FOREIGN KEY (middle) REFERENCES outside.middle (id) ON DELETE SET NULL ON UPDATE CASCADE);
INSERT INTO outside.top VALUES (1), (2), (3);
INSERT INTO outside.middle SELECT id, id FROM outside.top;
INSERT INTO leaf SELECT id, id FROM outside.top;
-- stream
DELETE FROM outside.top WHERE id = 1;
-- stream
RENAME TABLE outside.top TO outside.summit;
UPDATE outside.middle SET id = 20 WHERE id = 2;
-- stream
DELETE FROM outside.summit WHERE id = 3;
