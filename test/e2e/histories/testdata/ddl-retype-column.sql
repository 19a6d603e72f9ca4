-- about: old rows show the converted value after a column is widened, changes sign, or is rounded, cut or cast by MODIFY
CREATE TABLE widened (id INT PRIMARY KEY, n INT, s VARCHAR(10), d DECIMAL(5,2), day DATE) DEFAULT CHARSET=utf8mb4;
INSERT INTO widened VALUES (1, 2147483647, 'abc', 1.25, '2020-02-29'), (2, 0, '', -1.25, NULL);
CREATE TABLE narrowed (id INT PRIMARY KEY, d DECIMAL(8,3), at DATETIME(3), s VARCHAR(20), num VARCHAR(10), f FLOAT, opt INT, wall DATETIME) DEFAULT CHARSET=utf8mb4;
INSERT INTO narrowed VALUES (1, 2.555, '2020-12-31 23:59:59.700', 'much too long', '007', 0.1, NULL, '2020-06-01 00:00:00'), (2, -2.549, NULL, 'ok', '12abc', 1.5, 3, NULL);
-- stream
ALTER TABLE widened MODIFY n INT UNSIGNED, MODIFY s VARCHAR(300), MODIFY d DECIMAL(12,4), MODIFY day DATETIME(3);
INSERT INTO widened VALUES (3, 4294967295, REPEAT('w', 300), 12345678.1234, '2021-01-01 01:02:03.456');
ALTER TABLE widened MODIFY id BIGINT NOT NULL, MODIFY n BIGINT;
INSERT INTO widened (id, n) VALUES (5000000000, -1);
DELETE FROM widened WHERE id = 2;
SET SESSION sql_mode = '', time_zone = '+08:00';
ALTER TABLE narrowed MODIFY d DECIMAL(6,1), MODIFY at DATETIME, MODIFY s VARCHAR(4), MODIFY num INT, MODIFY f DOUBLE, MODIFY opt INT NOT NULL, MODIFY wall TIMESTAMP NULL;
INSERT INTO narrowed VALUES (3, 1.1, '2021-01-01 00:00:00', 'new', 5, 0.1, 1, '2020-06-01 00:00:00');
