-- about: an ALTER that is logged at its start and again at its end counts once, and not at all if it fails
-- servers: mariadb
CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT);
INSERT INTO t VALUES (1, 2, 3), (2, 2, 4);
-- stream
SET binlog_alter_two_phase = ON;
ALTER TABLE t CHANGE a b INT, CHANGE b a INT;
DELIMITER //
BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR 1062 DO 0; ALTER TABLE t DROP a, ADD UNIQUE (b); END//
DELIMITER ;
INSERT INTO t VALUES (3, 5, 6);
