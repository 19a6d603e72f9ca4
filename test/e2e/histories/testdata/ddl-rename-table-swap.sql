-- about: contents and columns follow the table through a three-way swap, a rotation and ALTER TABLE RENAME
CREATE TABLE blue (id INT PRIMARY KEY, v VARCHAR(10)) DEFAULT CHARSET=utf8mb4;
CREATE TABLE green (n INT, id INT PRIMARY KEY);
CREATE TABLE journal (id INT PRIMARY KEY, v INT);
INSERT INTO blue VALUES (1, 'b1'), (2, 'b2');
INSERT INTO green VALUES (10, 1), (30, 3);
INSERT INTO journal VALUES (1, 1), (2, 2);
-- stream
INSERT INTO blue VALUES (4, 'b4');
RENAME TABLE blue TO spare, green TO blue, spare TO green;
INSERT INTO blue VALUES (50, 5);
UPDATE green SET v = 'was blue' WHERE id = 1;
CREATE TABLE journal_next LIKE journal;
RENAME TABLES journal TO journal_prev, journal_next TO journal;
INSERT INTO journal VALUES (1, 100);
ALTER TABLE journal_prev ADD COLUMN extra INT, RENAME TO journal_archive;
UPDATE journal_archive SET extra = 1 WHERE id = 2;
