-- about: string keys are split and matched by their collation: mixed case loses no rows, a case-only key change leaves one row, and a binary collation keeps a and A apart
SET NAMES utf8mb4;
CREATE TABLE folded (k VARCHAR(20) COLLATE utf8mb4_general_ci PRIMARY KEY, v INT) DEFAULT CHARSET=utf8mb4;
INSERT INTO folded SELECT CONCAT(ELT(1 + n % 8, 'a', 'B', 'c', 'Z', '_', 'é', '9', '中'), LPAD(n, 3, '0')), n FROM (SELECT a.d + 10 * b.d + 100 * c.d AS n FROM
  (SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9) a,
  (SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9) b,
  (SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9) c) s;
INSERT INTO folded VALUES ('', -1), ('word', -2), ('cafe', -3), ('pad', -4), ('o''k', -5);
CREATE TABLE exact (k VARCHAR(20) COLLATE utf8mb4_bin PRIMARY KEY, v INT) DEFAULT CHARSET=utf8mb4;
INSERT INTO exact VALUES ('a', 1), ('A', 2), ('á', 3);
-- stream
SET NAMES utf8mb4;
UPDATE folded SET k = 'WORD' WHERE k = 'word';
REPLACE INTO folded VALUES ('CAFÉ', 30);
UPDATE folded SET k = 'pad ' WHERE k = 'pad';
DELETE FROM folded WHERE k = 'b001';
INSERT INTO folded VALUES ('b001', 10);
UPDATE folded SET v = 0 WHERE k = '';
DELETE FROM exact WHERE k = 'A';
UPDATE exact SET v = 33 WHERE k = 'á';
