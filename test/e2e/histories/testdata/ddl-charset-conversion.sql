-- about: conversions that keep text, lose it and reinterpret it
CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, v VARCHAR(9)) CHARSET latin1;
INSERT INTO t VALUES ('é', '€'), ('ü', 'Ã©');
CREATE TABLE recoded (k VARCHAR(9) PRIMARY KEY) CHARSET gbk;
INSERT INTO recoded VALUES ('a'), ('中Ж');
-- stream
ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4;
UPDATE t SET v = '中😀' WHERE k = 'é';
ALTER TABLE recoded CONVERT TO CHARACTER SET utf32;
-- stream
SET sql_mode = '';
ALTER TABLE t MODIFY v VARCHAR(9) CHARSET latin1;
ALTER TABLE recoded CONVERT TO CHARACTER SET sjis;
-- stream
ALTER TABLE t MODIFY v VARBINARY(9);
ALTER TABLE t MODIFY v VARCHAR(9) CHARSET utf8mb4;
ALTER TABLE recoded CONVERT TO CHARACTER SET utf16;
