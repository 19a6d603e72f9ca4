-- about: old rows get the values the server computed for an added auto-increment key, generated column or CURRENT_TIMESTAMP default, none of which has row events
CREATE TABLE numbered (v VARCHAR(10)) DEFAULT CHARSET=utf8mb4;
INSERT INTO numbered VALUES ('c'), ('a'), ('a'), ('b');
CREATE TABLE derived (id INT PRIMARY KEY, v VARCHAR(10)) DEFAULT CHARSET=utf8mb4;
INSERT INTO derived VALUES (1, 'one'), (2, NULL), (3, 'three');
-- stream
ALTER TABLE numbered ADD COLUMN id INT NOT NULL AUTO_INCREMENT PRIMARY KEY FIRST;
INSERT INTO numbered (v) VALUES ('d');
DELETE FROM numbered WHERE id = 2;
ALTER TABLE derived ADD COLUMN digest BIGINT AS (CRC32(v)) STORED;
ALTER TABLE derived ADD COLUMN shout VARCHAR(10) AS (UPPER(v)) VIRTUAL;
ALTER TABLE derived ADD COLUMN seen DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6);
INSERT INTO derived (id, v) VALUES (4, 'four');
