-- about: columns added FIRST, AFTER or last give old rows their constant or implicit default, and later rows land in the right columns
SET NAMES utf8mb4;
CREATE TABLE grow (id INT PRIMARY KEY, a INT, b INT) DEFAULT CHARSET=utf8mb4;
INSERT INTO grow VALUES (1, 10, 100), (2, 20, 200);
-- stream
SET NAMES utf8mb4;
INSERT INTO grow VALUES (3, 30, 300);
ALTER TABLE grow ADD COLUMN lead_in INT NOT NULL DEFAULT -5 FIRST;
INSERT INTO grow VALUES (6, 4, 40, 400);
ALTER TABLE grow ADD zone VARCHAR(20) NOT NULL DEFAULT 'it''s 区' AFTER a, ADD rate DECIMAL(6,3) DEFAULT 1.5 AFTER zone;
ALTER TABLE grow ADD (n INT NOT NULL, s VARCHAR(5) NOT NULL, e ENUM('x', 'y') NOT NULL, bits BIT(4) DEFAULT b'101', day DATE DEFAULT '2020-1-2', nothing INT);
UPDATE grow SET b = 201 WHERE id = 2;
ALTER TABLE grow ALTER COLUMN zone SET DEFAULT 'later';
INSERT INTO grow (id, n, s) VALUES (5, 1, 'new');
