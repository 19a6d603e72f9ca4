-- about: a keyless table keeps the exact number of identical rows when only some copies are updated or deleted
SET NAMES utf8mb4;
CREATE TABLE hits (page VARCHAR(20), n INT, body TEXT) DEFAULT CHARSET=utf8mb4;
INSERT INTO hits VALUES ('home', 1, 'x'), ('home', 1, 'x'), ('home', 1, 'x'), ('HOME', 1, 'x'), (NULL, NULL, NULL), (NULL, NULL, NULL), ('', 0, ''), ('gone', 2, 'y'), ('gone', 2, 'y');
-- stream
SET NAMES utf8mb4;
DELETE FROM hits WHERE page = 'home' COLLATE utf8mb4_bin LIMIT 1;
UPDATE hits SET n = 2 WHERE page = 'home' COLLATE utf8mb4_bin LIMIT 1;
DELETE FROM hits WHERE page IS NULL LIMIT 1;
DELETE FROM hits WHERE page = 'gone';
INSERT INTO hits VALUES ('new', 1, 'z'), ('new', 1, 'z'), ('new', 2, 'z'), ('', 0, '');
UPDATE hits SET n = n + 1 WHERE page = 'new';
