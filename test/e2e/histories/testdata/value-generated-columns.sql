-- about: virtual and stored generated columns between ordinary ones have their computed values and do not shift their neighbours
CREATE TABLE items (id INT PRIMARY KEY, qty INT, twice INT AS (qty * 2) VIRTUAL, price DECIMAL(8,2), total DECIMAL(12,2) AS (qty * price) STORED,
  doc JSON, sku VARCHAR(20) AS (JSON_UNQUOTE(JSON_EXTRACT(doc, '$.sku'))) VIRTUAL, note VARCHAR(20), KEY (sku)) DEFAULT CHARSET=utf8mb4;
INSERT INTO items (id, qty, price, doc, note) VALUES (1, 3, 1.25, '{"sku": "A-1"}', 'first'), (2, NULL, 2, '{}', 'second'), (3, -4, 0.10, NULL, NULL);
-- stream
INSERT INTO items (id, qty, price, doc, note) VALUES (101, 3, 1.25, '{"sku": "A-1"}', 'first'), (102, NULL, 2, '{}', 'second'), (103, -4, 0.10, NULL, NULL);
UPDATE items SET qty = 10 WHERE id IN (1, 102);
UPDATE items SET note = 'only the note' WHERE id IN (3, 101);
DELETE FROM items WHERE id = 2;
