-- about: tabs, line breaks, backslashes, NUL, delimiter bytes, emoji and the texts \N and NULL survive, and empty text stays distinct from NULL
SET NAMES utf8mb4;
CREATE TABLE notes (id INT PRIMARY KEY, v VARCHAR(300), c CHAR(100), t MEDIUMTEXT) DEFAULT CHARSET=utf8mb4;
INSERT INTO notes VALUES
 (1, 'a\tb', 'one\ntwo', 'dos\r\nmac\rend\n'), (2, '\\N', 'NULL', 'null'), (3, '', '', ''), (4, NULL, NULL, NULL),
 (5, 'ends in \\', '\\\\n', 'C:\\temp\\new'), (6, 'say "hi", it''s', '"', ',|;'),
 (7, 'nul\0inside', _utf8mb4 X'0102031A1F7F', _utf8mb4 X'EFBBBFE280A8E280A9C285EFBFBD'),
 (8, '  padded  ', '  padded  ', ' '), (9, '😀👍🏽', '𠮷野', _utf8mb4 X'F09F91A9E2808DF09F9A8065CC81'),
 (10, REPEAT('😀', 300), REPEAT('😀', 100), REPEAT('line\t😀\n', 12000)), (11, '<a href="x">&amp;</a>', 'tab\t', '\\u0041 %s');
-- stream
SET NAMES utf8mb4;
INSERT INTO notes VALUES
 (101, 'a\tb', 'one\ntwo', 'dos\r\nmac\rend\n'), (102, '\\N', 'NULL', 'null'), (103, '', '', ''), (104, NULL, NULL, NULL),
 (105, 'ends in \\', '\\\\n', 'C:\\temp\\new'), (106, 'say "hi", it''s', '"', ',|;'),
 (107, 'nul\0inside', _utf8mb4 X'0102031A1F7F', _utf8mb4 X'EFBBBFE280A8E280A9C285EFBFBD'),
 (108, '  padded  ', '  padded  ', ' '), (109, '😀👍🏽', '𠮷野', _utf8mb4 X'F09F91A9E2808DF09F9A8065CC81'),
 (110, REPEAT('😀', 300), REPEAT('😀', 100), REPEAT('line\t😀\n', 12000)), (111, '<a href="x">&amp;</a>', 'tab\t', '\\u0041 %s');
UPDATE notes SET v = NULL, c = '' WHERE id IN (2, 102);
UPDATE notes SET t = CONCAT(t, '🚀') WHERE id IN (1, 101);
