-- about: both sides of an exchange change with no row events
CREATE TABLE parts (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE);
CREATE TABLE spare (id INT PRIMARY KEY);
INSERT INTO parts VALUES (1), (11);
INSERT INTO spare VALUES (2), (3);
-- stream
ALTER TABLE parts EXCHANGE PARTITION low WITH TABLE spare;
DELETE FROM parts WHERE id = 2;
