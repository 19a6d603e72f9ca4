-- about: ENUM and SET give their labels, including commas, quotes, digits, empty and non-ASCII labels, the error value 0, two-byte ordinals and the 64th SET member
SET NAMES utf8mb4;
SET SESSION sql_mode = '';
CREATE TABLE labels (id INT PRIMARY KEY,
  odd ENUM('a,b', 'it''s', 'back\\slash', '', 'x)y(', '"q"', ' lead', 'NULL', '已付', 'two\nlines'),
  digits ENUM('2', '1', '0'), lat ENUM('é', '€') CHARACTER SET latin1, s SET('r''w', 'a b', '3', '红', 'z\\')) DEFAULT CHARSET=utf8mb4;
CREATE TABLE many (id INT PRIMARY KEY, e ENUM(
  'e1','e2','e3','e4','e5','e6','e7','e8','e9','e10','e11','e12','e13','e14','e15','e16',
  'e17','e18','e19','e20','e21','e22','e23','e24','e25','e26','e27','e28','e29','e30','e31','e32',
  'e33','e34','e35','e36','e37','e38','e39','e40','e41','e42','e43','e44','e45','e46','e47','e48',
  'e49','e50','e51','e52','e53','e54','e55','e56','e57','e58','e59','e60','e61','e62','e63','e64',
  'e65','e66','e67','e68','e69','e70','e71','e72','e73','e74','e75','e76','e77','e78','e79','e80',
  'e81','e82','e83','e84','e85','e86','e87','e88','e89','e90','e91','e92','e93','e94','e95','e96',
  'e97','e98','e99','e100','e101','e102','e103','e104','e105','e106','e107','e108','e109','e110','e111','e112',
  'e113','e114','e115','e116','e117','e118','e119','e120','e121','e122','e123','e124','e125','e126','e127','e128',
  'e129','e130','e131','e132','e133','e134','e135','e136','e137','e138','e139','e140','e141','e142','e143','e144',
  'e145','e146','e147','e148','e149','e150','e151','e152','e153','e154','e155','e156','e157','e158','e159','e160',
  'e161','e162','e163','e164','e165','e166','e167','e168','e169','e170','e171','e172','e173','e174','e175','e176',
  'e177','e178','e179','e180','e181','e182','e183','e184','e185','e186','e187','e188','e189','e190','e191','e192',
  'e193','e194','e195','e196','e197','e198','e199','e200','e201','e202','e203','e204','e205','e206','e207','e208',
  'e209','e210','e211','e212','e213','e214','e215','e216','e217','e218','e219','e220','e221','e222','e223','e224',
  'e225','e226','e227','e228','e229','e230','e231','e232','e233','e234','e235','e236','e237','e238','e239','e240',
  'e241','e242','e243','e244','e245','e246','e247','e248','e249','e250','e251','e252','e253','e254','e255','e256',
  'e257','e258','e259','e260'), s SET(
  's1','s2','s3','s4','s5','s6','s7','s8','s9','s10','s11','s12','s13','s14','s15','s16',
  's17','s18','s19','s20','s21','s22','s23','s24','s25','s26','s27','s28','s29','s30','s31','s32',
  's33','s34','s35','s36','s37','s38','s39','s40','s41','s42','s43','s44','s45','s46','s47','s48',
  's49','s50','s51','s52','s53','s54','s55','s56','s57','s58','s59','s60','s61','s62','s63','s64')) DEFAULT CHARSET=utf8mb4;
INSERT INTO labels VALUES (1, 'a,b', '0', 'é', 'r''w,红'), (2, 'it''s', '1', '€', ''), (3, 'back\\slash', '2', NULL, 31),
 (4, '', 1, 1, 'z\\,a b'), (5, 'x)y(', 3, 2, '3'), (6, '"q"', NULL, NULL, NULL), (7, ' lead', NULL, NULL, NULL),
 (8, 'NULL', NULL, NULL, NULL), (9, '已付', NULL, NULL, NULL), (10, 'two\nlines', NULL, NULL, NULL), (11, 'not a label', 'nope', 'nope', 'nope');
INSERT INTO many VALUES (1, 'e255', 's64'), (2, 'e256', 's1,s33,s64'), (3, 'e260', 18446744073709551615);
-- stream
SET NAMES utf8mb4;
SET SESSION sql_mode = '';
INSERT INTO labels VALUES (101, 'a,b', '0', 'é', 'r''w,红'), (102, 'it''s', '1', '€', ''), (103, 'back\\slash', '2', NULL, 31),
 (104, '', 1, 1, 'z\\,a b'), (105, 'x)y(', 3, 2, '3'), (106, '"q"', NULL, NULL, NULL), (107, ' lead', NULL, NULL, NULL),
 (108, 'NULL', NULL, NULL, NULL), (109, '已付', NULL, NULL, NULL), (110, 'two\nlines', NULL, NULL, NULL), (111, 'not a label', 'nope', 'nope', 'nope');
INSERT INTO many VALUES (101, 'e255', 's64'), (102, 'e256', 's1,s33,s64'), (103, 'e260', 18446744073709551615);
UPDATE labels SET s = 'a b' WHERE id IN (11, 111);
