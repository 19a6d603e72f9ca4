-- about: a column that was never stored brings its own values, not its default
-- servers: 8.0 8.4 9 mariadb
CREATE TABLE t (id INT PRIMARY KEY, v INT INVISIBLE DEFAULT 7);
INSERT INTO t (id, v) VALUES (1, 10), (2, 20);
-- stream
ALTER TABLE t MODIFY v INT DEFAULT 7;
-- stream
ALTER TABLE t MODIFY v INT INVISIBLE;
UPDATE t SET v = 30 WHERE id = 1;
ALTER TABLE t MODIFY v INT;
