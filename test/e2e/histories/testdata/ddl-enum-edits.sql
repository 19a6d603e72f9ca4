-- about: labels are appended, reordered and removed
CREATE TABLE t (id INT PRIMARY KEY, e ENUM('a', 'b'), s SET('x', 'y'));
INSERT INTO t VALUES (1, 'a', 'x,y'), (2, 'b', 'y');
-- stream
ALTER TABLE t MODIFY e ENUM('a', 'b', 'c');
INSERT INTO t VALUES (3, 'c', '');
-- stream
ALTER TABLE t MODIFY e ENUM('c', 'new', 'b', 'a'), MODIFY s SET('y', 'x');
INSERT INTO t VALUES (4, 'new', 'x,y');
-- stream
SET sql_mode = '';
ALTER TABLE t MODIFY e ENUM('c', 'A');
