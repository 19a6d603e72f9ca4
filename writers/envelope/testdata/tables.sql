SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00';
CREATE TABLE every_type (
  id INT PRIMARY KEY,
  flag BOOLEAN, tiny TINYINT, small SMALLINT, medium MEDIUMINT, regular INT, big BIGINT,
  tiny_u TINYINT UNSIGNED, small_u SMALLINT UNSIGNED, medium_u MEDIUMINT UNSIGNED, regular_u INT UNSIGNED, big_u BIGINT UNSIGNED,
  money DECIMAL(16,2), whole DECIMAL(5,0), wide DECIMAL(65,30),
  single FLOAT, twice DOUBLE, single_md FLOAT(7,2), twice_md DOUBLE(12,3),
  bit1 BIT(1), bit10 BIT(10), bit64 BIT(64),
  fixed CHAR(5), words VARCHAR(40), prose TEXT, latin VARCHAR(10) CHARSET latin1, chinese VARCHAR(10) CHARSET gbk,
  padded BINARY(4), bytes VARBINARY(10), lump BLOB,
  day DATE, clock TIME, clock6 TIME(6), wall DATETIME, wall3 DATETIME(3), wall6 DATETIME(6),
  instant TIMESTAMP NULL, instant3 TIMESTAMP(3) NULL, instant6 TIMESTAMP(6) NULL, annum YEAR,
  choice ENUM('small','large','a,b'), choices SET('a','b','c'), document JSON,
  spot POINT, shape GEOMETRY, line LINESTRING
) CHARSET utf8mb4;
INSERT INTO every_type (id) VALUES (1);
INSERT INTO every_type VALUES
  (2, 1, 127, 32767, 8388607, 2147483647, 9223372036854775807, 255, 65535, 16777215, 4294967295, 9223372036854775807,
   99999999999999.99, 128, 99999999999999999999999999999999999.999999999999999999999999999999,
   3.4e38, 1.7976931348623157e308, 99999.99, 999999999.999, 1, 1023, 18446744073709551615,
   'abcde', 'quote " slash \\ tab \t nul \0 😀', 'line\nline', 'é€', '订单', x'01020304', x'00ff80', x'fffe',
   '9999-12-31', '838:59:59', '23:59:59.999999', '9999-12-31 23:59:59', '9999-12-31 23:59:59.999', '9999-12-31 23:59:59.999999',
   '2038-01-19 03:14:07', '2038-01-19 03:14:07.999', '2038-01-19 03:14:07.999999', 2155,
   'large', 'a,b,c', '{"a": [1, 2.5, null, true], "b": "x, y: \\"z\\""}',
   ST_GeomFromText('POINT(1.5 -2)'), ST_GeomFromText('POLYGON((0 0,4 0,4 4,0 0))', 3857), ST_GeomFromText('LINESTRING(0 0,1 1)')),
  (3, 0, -128, -32768, -8388608, -2147483648, -9223372036854775808, 0, 0, 0, 0, 0,
   -99999999999999.99, -128, -99999999999999999999999999999999999.999999999999999999999999999999,
   -1.5e-30, 5e-324, -0.01, -0.001, 0, 0, 0,
   '', '', '', '', '', x'01', '', '',
   '1000-01-01', '-838:59:59', '-00:00:01.5', '1000-01-01 00:00:00', '1969-12-31 23:59:59.999', '1969-12-31 23:59:59.000001',
   '1970-01-01 00:00:01', '1970-01-01 00:00:01', '1970-01-01 00:00:01', 1901,
   'small', '', '"text"',
   ST_GeomFromText('POINT(30 120)', 4326), ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 1))'), NULL),
  (4, 2, 0, 0, 0, 0, 0, 128, 32768, 8388608, 2147483648, 18446744073709551615,
   0, -129, 0.000000000000000000000000000128, 1.2345678, 0.1, 1.1, 100, 0, 256, 1,
   'a ', 'a ', 'a ', 'a', 'a', '', x'00', x'00',
   '2020-06-14', '08:00:00', '08:00:00.12', '2020-06-14 08:00:00', '2020-06-14 08:00:00.12', '2020-06-14 08:00:00.12',
   '2020-06-14 08:00:00', '2020-06-14 08:00:00.12', '2020-06-14 08:00:00.12', 0,
   'a,b', 'b', 'null', NULL, ST_GeomFromText('POINT(0 0)'), NULL);
INSERT INTO every_type (id, day, wall, wall6, instant, choice) VALUES (5, 0, 0, 0, 0, 'none of them');
INSERT INTO every_type (id, day, wall, wall3) VALUES (6, '0001-01-01', '0001-01-01', '1582-10-10');

CREATE TABLE required (
  code VARCHAR(10), part INT, day DATE NOT NULL, wall DATETIME NOT NULL, instant TIMESTAMP NOT NULL, stock INT DEFAULT 7,
  PRIMARY KEY (part, code)
);
INSERT INTO required VALUES ('a', 1, 0, 0, 0, NULL), ('b', 1, '2020-06-14', '2020-06-14', '2020-06-14', 1);
CREATE TABLE uniquely (serial BIGINT NOT NULL UNIQUE, note TEXT);
INSERT INTO uniquely VALUES (1, 'one');
CREATE TABLE typed_key (
  words VARCHAR(20), money DECIMAL(10,2), day DATE, wall DATETIME(6), bytes VARBINARY(4), choice ENUM('x'), twice DOUBLE,
  PRIMARY KEY (words, money, day, wall, bytes, choice, twice)
) CHARSET utf8mb4;
INSERT INTO typed_key VALUES (CONCAT('<订单/😀>', x'1b7f'), -1.5, '2020-02-29', '2020-03-01 01:02:03.4', x'ff', 'x', 1e7);
CREATE TABLE keyless (note TEXT);
INSERT INTO keyless VALUES ('one');
/*!90000 CREATE TABLE vectors (id INT PRIMARY KEY, embedding VECTOR(3)) */;
/*!90000 INSERT INTO vectors VALUES (1, TO_VECTOR('[1.5, -2, 0.1]')), (2, NULL) */;
CREATE TABLE zz_end (id INT PRIMARY KEY);
