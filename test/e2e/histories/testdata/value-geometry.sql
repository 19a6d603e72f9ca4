-- about: geometry is its stored bytes
CREATE TABLE t (id INT PRIMARY KEY, p POINT, g GEOMETRY);
INSERT INTO t VALUES (1, ST_GeomFromText('POINT(1 2)', 4326), ST_GeomFromText('POLYGON((0 0,1 0,1 1,0 0))')), (2, NULL, NULL);
-- stream
INSERT INTO t VALUES (101, ST_GeomFromText('POINT(1 2)', 4326), ST_GeomFromText('POLYGON((0 0,1 0,1 1,0 0))')), (102, NULL, NULL);
UPDATE t SET g = p WHERE id = 1;
