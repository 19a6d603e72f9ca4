-- about: VECTOR is its stored bytes
-- servers: 9
CREATE TABLE t (id INT PRIMARY KEY, v VECTOR(3));
INSERT INTO t VALUES (1, TO_VECTOR('[1.5,-2,3e10]')), (2, NULL);
-- stream
INSERT INTO t VALUES (101, TO_VECTOR('[1.5,-2,3e10]')), (102, NULL);
ALTER TABLE t ADD w VECTOR(2);
UPDATE t SET w = TO_VECTOR('[0,1]') WHERE id = 1;
