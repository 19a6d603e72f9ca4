-- about: JSON updates logged as diffs give the full new document, and the other columns of those rows change too
-- servers: 8.0 8.4 9
SET NAMES utf8mb4;
CREATE TABLE profiles (id INT PRIMARY KEY, a JSON, n INT, b JSON) DEFAULT CHARSET=utf8mb4;
INSERT INTO profiles VALUES (1, JSON_OBJECT('pad', REPEAT('p', 300), 'name', 'long enough', 'list', JSON_ARRAY(1, 2, 3), 'odd key.x', 1, 'gone', TRUE), 0, JSON_ARRAY(REPEAT('q', 300), 'second'));
INSERT INTO profiles SELECT 2, a, n, b FROM profiles;
INSERT INTO profiles VALUES (3, NULL, 0, '{}');
-- stream
SET NAMES utf8mb4;
SET SESSION binlog_row_value_options = 'PARTIAL_JSON';
UPDATE profiles SET a = JSON_SET(a, '$.name', 'short'), n = 1 WHERE id = 1;
UPDATE profiles SET a = JSON_REMOVE(a, '$.gone', '$.list[0]') WHERE id = 1;
UPDATE profiles SET a = JSON_REPLACE(a, '$."odd key.x"', 2, '$.list[last]', 9), b = JSON_SET(b, '$[1]', '😀') WHERE id IN (1, 2, 3);
UPDATE profiles SET a = JSON_SET(a, '$.added', JSON_OBJECT('k', 1.50), '$.list[9]', 4), b = '[0]' WHERE id = 2;
UPDATE profiles SET n = n + 10;
