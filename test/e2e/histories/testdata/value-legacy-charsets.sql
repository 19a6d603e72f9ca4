-- about: text in each character set lands as MySQL converts it
CREATE TABLE t (id INT PRIMARY KEY,
  in_latin1 CHAR(30) CHARSET latin1,
  in_latin2 CHAR(30) CHARSET latin2,
  in_gbk CHAR(30) CHARSET gbk,
  in_gb2312 CHAR(30) CHARSET gb2312,
  in_big5 CHAR(30) CHARSET big5,
  in_sjis CHAR(30) CHARSET sjis,
  in_cp932 CHAR(30) CHARSET cp932,
  in_ujis CHAR(30) CHARSET ujis,
  in_euckr CHAR(30) CHARSET euckr,
  in_utf16 CHAR(30) CHARSET utf16,
  in_utf16le CHAR(30) CHARSET utf16le,
  in_utf32 CHAR(30) CHARSET utf32,
  in_ucs2 CHAR(30) CHARSET ucs2,
  in_cp1250 CHAR(30) CHARSET cp1250,
  in_cp1251 CHAR(30) CHARSET cp1251,
  in_cp1256 CHAR(30) CHARSET cp1256,
  in_cp1257 CHAR(30) CHARSET cp1257,
  in_koi8r CHAR(30) CHARSET koi8r,
  in_utf8 CHAR(30) CHARSET utf8);
SET @s = 'é€ő 中文表 ソ～ 한 Жש ع ą 😀 ';
INSERT IGNORE INTO t VALUES (1, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s);
-- stream
SET @s = 'é€ő 中文表 ソ～ 한 Жש ع ą 😀 ';
INSERT IGNORE INTO t VALUES (101, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s, @s);
