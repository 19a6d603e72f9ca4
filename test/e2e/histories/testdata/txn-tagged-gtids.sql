-- about: tagged and untagged transactions across restarts
-- servers: 8.4 9
CREATE TABLE t (id INT PRIMARY KEY);
SET gtid_next = 'AUTOMATIC:early';
INSERT INTO t VALUES (1);
-- stream
INSERT INTO t VALUES (2);
SET gtid_next = 'AUTOMATIC:late';
INSERT INTO t VALUES (3);
-- stream
SET gtid_next = 'AUTOMATIC:early';
DELETE FROM t WHERE id = 1;
