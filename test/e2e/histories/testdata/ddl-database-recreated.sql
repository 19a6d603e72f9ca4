-- about: a database is dropped, and comes back a day later with an old key and another character set
CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9));
INSERT INTO t VALUES (1, 'old'), (2, 'old');
-- stream
DROP DATABASE $DATABASE;
CREATE DATABASE $DATABASE CHARACTER SET gbk;
-- stream
CREATE TABLE IF NOT EXISTS t (id INT PRIMARY KEY, v VARCHAR(9));
INSERT INTO t VALUES (1, '新');
