-- about: after a gh-ost style and a pt-online-schema-change style cut-over the original name holds the shadow table's rows and columns
CREATE TABLE orders (id INT PRIMARY KEY, total INT, legacy INT) DEFAULT CHARSET=utf8mb4;
INSERT INTO orders VALUES (1, 10, 0), (2, 20, 0), (3, 30, 0);
CREATE TABLE stock (id INT PRIMARY KEY, qty INT) DEFAULT CHARSET=utf8mb4;
INSERT INTO stock VALUES (1, 5), (2, 6), (3, 7);
-- stream
CREATE /* gh-ost */ TABLE _orders_ghc (id INT PRIMARY KEY, hint VARCHAR(20));
CREATE /* gh-ost */ TABLE _orders_gho LIKE orders;
ALTER /* gh-ost */ TABLE _orders_gho DROP COLUMN legacy, ADD COLUMN state VARCHAR(10) NOT NULL DEFAULT 'open' AFTER id;
INSERT INTO _orders_ghc VALUES (1, 'copying');
INSERT IGNORE INTO _orders_gho (id, total) SELECT id, total FROM orders WHERE id <= 2;
UPDATE orders SET total = 11 WHERE id = 1;
UPDATE _orders_gho SET total = 11 WHERE id = 1;
INSERT IGNORE INTO _orders_gho (id, total) SELECT id, total FROM orders WHERE id > 2;
CREATE /* gh-ost */ TABLE _orders_del (id INT PRIMARY KEY);
DROP /* gh-ost */ TABLE IF EXISTS _orders_del;
RENAME /* gh-ost */ TABLE orders TO _orders_del, _orders_gho TO orders;
INSERT INTO orders VALUES (4, 'paid', 40);
DROP TABLE _orders_ghc, _orders_del;
DELETE FROM orders WHERE id = 2;

CREATE TABLE _stock_new LIKE stock;
ALTER TABLE _stock_new MODIFY qty BIGINT UNSIGNED, ADD COLUMN bin_no INT DEFAULT 9;
CREATE TRIGGER osc_ins AFTER INSERT ON stock FOR EACH ROW REPLACE INTO _stock_new (id, qty) VALUES (NEW.id, NEW.qty);
CREATE TRIGGER osc_upd AFTER UPDATE ON stock FOR EACH ROW REPLACE INTO _stock_new (id, qty) VALUES (NEW.id, NEW.qty);
CREATE TRIGGER osc_del AFTER DELETE ON stock FOR EACH ROW DELETE FROM _stock_new WHERE id = OLD.id;
UPDATE stock SET qty = 50 WHERE id = 1;
INSERT LOW_PRIORITY IGNORE INTO _stock_new (id, qty) SELECT id, qty FROM stock LOCK IN SHARE MODE;
INSERT INTO stock VALUES (4, 8);
DELETE FROM stock WHERE id = 2;
RENAME TABLE stock TO _stock_old, _stock_new TO stock;
DROP TABLE _stock_old;
INSERT INTO stock VALUES (5, 18446744073709551615, 1);
