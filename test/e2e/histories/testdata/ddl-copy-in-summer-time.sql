-- about: MySQL copies a TIMESTAMP by way of the session's wall clock, which merges the two passes of a repeated hour
SET sql_log_bin = 0;
INSERT INTO mysql.time_zone VALUES (9998, 'N');
INSERT INTO mysql.time_zone_name VALUES ('Summer', 9998);
INSERT INTO mysql.time_zone_transition_type VALUES (9998, 0, -18000, 0, 'EST'), (9998, 1, -14400, 1, 'EDT');
INSERT INTO mysql.time_zone_transition VALUES (9998, 1678604400, 1), (9998, 1699164000, 0), (9998, 1710054000, 1);
SET sql_log_bin = 1, time_zone = '+00:00';
CREATE TABLE retyped (id INT PRIMARY KEY, n INT, at TIMESTAMP NULL);
INSERT INTO retyped VALUES (1, 1, '2023-11-05 05:30:00'), (2, 2, '2023-11-05 06:30:00');
CREATE TABLE forced LIKE retyped;
INSERT INTO forced SELECT * FROM retyped;
-- stream
SET time_zone = 'Summer';
ALTER TABLE retyped MODIFY n BIGINT;
ALTER TABLE forced FORCE, ALGORITHM = COPY;
