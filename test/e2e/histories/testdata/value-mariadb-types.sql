-- about: MariaDB's own types, compressed columns and hashed unique keys
-- servers: mariadb
CREATE TABLE t (u UUID PRIMARY KEY, a INET6, b INET4, z TEXT COMPRESSED, h TEXT UNIQUE);
INSERT INTO t VALUES (UUID(), '::ffff:1.2.3.4', '10.0.0.0', REPEAT('z', 500), 'a'), (CONCAT(LPAD('1', 8, 'a'), '-0000-4000-8000-000000000000'), '2001:db8::', '0.0.0.0', '', 'b');
-- stream
INSERT INTO t VALUES (UUID(), '::ffff:1.2.3.4', '10.0.0.0', REPEAT('z', 500), '10a'), (CONCAT(LPAD('101', 8, 'a'), '-0000-4000-8000-000000000000'), '2001:db8::', '0.0.0.0', '', '10b');
DELETE FROM t WHERE h = 'a';
