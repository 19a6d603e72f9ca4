-- about: a delete cascades through a table while that has another name
CREATE DATABASE aside;
CREATE TABLE aside.top (id INT PRIMARY KEY);
CREATE TABLE aside.middle (id INT PRIMARY KEY, top INT, CONSTRAINT up FOREIGN KEY (top) REFERENCES aside.top (id) ON DELETE CASCADE);
CREATE TABLE leaf (id INT PRIMARY KEY, middle INT, FOREIGN KEY (middle) REFERENCES aside.middle (id) ON DELETE CASCADE);
INSERT INTO aside.top VALUES (1), (2);
INSERT INTO aside.middle SELECT id, id FROM aside.top;
INSERT INTO leaf SELECT id, id FROM aside.top;
-- stream
RENAME TABLE aside.middle TO aside.away;
DELETE FROM aside.top WHERE id = 1;
RENAME TABLE aside.away TO aside.middle;
