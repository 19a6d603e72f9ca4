-- about: child rows deleted, re-keyed or set to NULL by foreign key actions match MySQL though the binlog holds only the parent change
CREATE TABLE parent (id INT PRIMARY KEY);
CREATE TABLE child (id INT PRIMARY KEY, parent_id INT, FOREIGN KEY (parent_id) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE grandchild (id INT PRIMARY KEY, child_id INT, FOREIGN KEY (child_id) REFERENCES child (id) ON DELETE SET NULL);
CREATE TABLE tree (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE);
INSERT INTO parent VALUES (1), (2), (3);
INSERT INTO child VALUES (10, 1), (11, 1), (20, 2), (30, 3);
INSERT INTO grandchild VALUES (100, 10), (200, 20);
INSERT INTO tree VALUES (1, NULL), (2, 1), (3, 2), (4, NULL);
-- stream
INSERT INTO child VALUES (12, 1);
DELETE FROM parent WHERE id = 1;
UPDATE parent SET id = 22 WHERE id = 2;
DELETE FROM tree WHERE id = 1;
-- With checks off nothing cascades, so child 30 stays.
SET SESSION foreign_key_checks = 0;
DELETE FROM parent WHERE id = 3;
