-- about: with MINIMAL and NOBLOB row images, columns left out of an event keep their old value or take their default rather than becoming NULL
CREATE TABLE sparse (id INT PRIMARY KEY, a INT, b INT DEFAULT 7, c VARCHAR(10) DEFAULT 'dflt', d INT, e INT, f INT, g INT, h INT, body TEXT) DEFAULT CHARSET=utf8mb4;
INSERT INTO sparse VALUES (1, 1, 1, 'one', 1, 1, 1, 1, 1, 'body 1'), (2, 2, 2, 'two', 2, 2, 2, 2, 2, 'body 2'),
 (3, 3, 3, 'three', 3, 3, 3, 3, 3, 'body 3'), (4, 4, 4, 'four', 4, 4, 4, 4, 4, 'body 4');
-- stream
SET SESSION binlog_row_image = 'MINIMAL';
UPDATE sparse SET h = 10, a = NULL WHERE id = 1;
UPDATE sparse SET id = 20 WHERE id = 2;
DELETE FROM sparse WHERE id = 3;
INSERT INTO sparse (id, h) VALUES (5, 5);
SET SESSION binlog_row_image = 'NOBLOB';
UPDATE sparse SET c = 'no blob' WHERE id = 4;
INSERT INTO sparse (id, a) VALUES (6, 6);
