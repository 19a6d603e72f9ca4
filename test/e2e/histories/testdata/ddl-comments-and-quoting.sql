-- about: DDL is understood through comments, versioned comments, odd identifiers, ANSI_QUOTES and NO_BACKSLASH_ESCAPES, and DDL-like text in a comment does nothing
SET NAMES utf8mb4;
CREATE TABLE `order` (`key` INT PRIMARY KEY, `a.b` INT, `with space` INT, `tick``mark` INT, `名称` VARCHAR(10), `1st` INT) DEFAULT CHARSET=utf8mb4;
INSERT INTO `order` VALUES (1, 2, 3, 4, '五', 6);
CREATE TABLE `odd-name.v2 表` (id INT PRIMARY KEY) DEFAULT CHARSET=utf8mb4;
INSERT INTO `odd-name.v2 表` VALUES (1);
-- stream
SET NAMES utf8mb4;
/* migration 12: DROP TABLE `order` */ ALTER TABLE `order` -- why not
  ADD COLUMN /* inline */ `select` INT COMMENT 'it''s; DROP COLUMN `a.b`, /* x' # trailing
  AFTER `key`;
INSERT INTO `order` VALUES (2, 20, 21, 22, 23, '六', 24);
/*!40000 ALTER TABLE `order` DISABLE KEYS */;
/*!50100 ALTER TABLE `order` ADD COLUMN versioned INT */;
ALTER TABLE `order` ADD COLUMN real_one INT /*!99999 , ADD COLUMN never INT */;
alter table`order`drop`tick``mark`;
INSERT INTO `order` VALUES (3, 30, 31, 32, '七', 33, 34, 35);
ALTER TABLE `order` ADD CONSTRAINT positive CHECK (`key` > 0), ADD INDEX `column` (`1st`), COMMENT = 'RENAME TO x';
SET SESSION sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES';
ALTER TABLE "odd-name.v2 表" ADD "dir" VARCHAR(10) COMMENT 'C:\', ADD "say""hi" INT FIRST;
INSERT INTO "odd-name.v2 表" VALUES (7, 2, 'a\b');
