-- about: writes logged as statements, also through a trigger
-- servers: 5.7 8.0 8.4 9
CREATE TABLE t (id INT PRIMARY KEY, v INT);
CREATE TABLE audit (v INT);
CREATE TRIGGER noted AFTER UPDATE ON t FOR EACH ROW INSERT INTO audit VALUES (NEW.v);
INSERT INTO t VALUES (1, 1), (2, 2);
-- stream
SET binlog_format = STATEMENT;
UPDATE t SET v = v + 10;
SET binlog_format = ROW;
DELETE FROM t WHERE id = 1;
