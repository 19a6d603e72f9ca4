-- about: four-byte gb18030, also as a key
-- servers: 5.7 8.0 8.4 9
CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, v TEXT) CHARSET gb18030;
INSERT INTO t VALUES ('😀', '中€𠀀ß');
-- stream
INSERT INTO t VALUES ('10😀', '中€𠀀ß');
