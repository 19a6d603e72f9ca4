-- about: JSON keeps number types, embedded decimals, temporals and binary, odd keys, documents over 64 KB, and JSON null distinct from SQL NULL
-- servers: 5.7 8.0 8.4 9
SET NAMES utf8mb4;
SET SESSION sql_mode = '';
CREATE TABLE docs (id INT PRIMARY KEY, j JSON) DEFAULT CHARSET=utf8mb4;
CREATE TABLE required (id INT PRIMARY KEY, j JSON NOT NULL) DEFAULT CHARSET=utf8mb4;
INSERT INTO docs VALUES (1, NULL), (2, 'null'), (3, '{}'), (4, '[]'), (5, '""'), (6, 'false'),
 (7, '[2.0, 2, 0.1, -0.0, 1e25, 1.5e-9, 32767, 32768, -32769, 65536, 2147483648, 9007199254740993, 18446744073709551615, -9223372036854775808]'),
 (8, '{"zz": 1, "b": {"": [null, true, {}]}, "aaa": 3, "é": 4, "a.b": 5}'),
 (9, JSON_OBJECT('s', 'q" b\\ t\t n\n <&> / 😀', 'ctl', _utf8mb4 X'00011E7FE280A8')),
 (10, JSON_OBJECT('small', 2.50, 'neg', -0.010, 'big', 123456789012345678901234567890.123456789)),
 (11, JSON_OBJECT('d', DATE '2020-02-29', 'dt', TIMESTAMP '2020-02-29 01:02:03.04', 't', TIME '-30:00:00.5', 'zero', TIME '00:00:00')),
 (12, JSON_ARRAY(X'00FF10', b'101')),
 (13, JSON_OBJECT('pad', REPEAT('x', 70000), 'i16', -7, 'i32', 100000, 'ok', TRUE, 'inner', JSON_ARRAY(1, REPEAT('y', 200)))),
 (14, CONCAT(REPEAT('[', 40), '1', REPEAT(']', 40)));
-- A non-strict insert that omits a NOT NULL JSON column stores a zero-length value.
INSERT INTO required (id) VALUES (1);
-- stream
SET NAMES utf8mb4;
SET SESSION sql_mode = '';
INSERT INTO docs VALUES (101, NULL), (102, 'null'), (103, '{}'), (104, '[]'), (105, '""'), (106, 'false'),
 (107, '[2.0, 2, 0.1, -0.0, 1e25, 1.5e-9, 32767, 32768, -32769, 65536, 2147483648, 9007199254740993, 18446744073709551615, -9223372036854775808]'),
 (108, '{"zz": 1, "b": {"": [null, true, {}]}, "aaa": 3, "é": 4, "a.b": 5}'),
 (109, JSON_OBJECT('s', 'q" b\\ t\t n\n <&> / 😀', 'ctl', _utf8mb4 X'00011E7FE280A8')),
 (110, JSON_OBJECT('small', 2.50, 'neg', -0.010, 'big', 123456789012345678901234567890.123456789)),
 (111, JSON_OBJECT('d', DATE '2020-02-29', 'dt', TIMESTAMP '2020-02-29 01:02:03.04', 't', TIME '-30:00:00.5', 'zero', TIME '00:00:00')),
 (112, JSON_ARRAY(X'00FF10', b'101')),
 (113, JSON_OBJECT('pad', REPEAT('x', 70000), 'i16', -7, 'i32', 100000, 'ok', TRUE, 'inner', JSON_ARRAY(1, REPEAT('y', 200)))),
 (114, CONCAT(REPEAT('[', 40), '1', REPEAT(']', 40)));
-- A non-strict insert that omits a NOT NULL JSON column stores a zero-length value.
INSERT INTO required (id) VALUES (101);
UPDATE docs SET j = JSON_SET(JSON_REMOVE(j, '$.i16'), '$.pad', 'short') WHERE id = 13;
