-- about: rows that span several packets
CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB);
INSERT INTO t VALUES (1, REPEAT('abcdefg', 2400000));
-- stream
INSERT INTO t VALUES (101, REPEAT('10abcdefg', 2400000));
