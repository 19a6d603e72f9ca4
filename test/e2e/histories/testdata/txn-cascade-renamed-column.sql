-- about: an update still cascades over two steps after a column in the middle is renamed
CREATE TABLE tenant (code INT PRIMARY KEY);
CREATE TABLE project (tenant INT, id INT, PRIMARY KEY (tenant, id), FOREIGN KEY (tenant) REFERENCES tenant (code) ON UPDATE CASCADE);
CREATE TABLE task (id INT PRIMARY KEY, tenant INT, project INT, FOREIGN KEY (tenant, project) REFERENCES project (tenant, id) ON UPDATE CASCADE);
INSERT INTO tenant VALUES (1);
INSERT INTO project VALUES (1, 1);
INSERT INTO task VALUES (1, 1, 1);
-- stream
ALTER TABLE project CHANGE tenant tenant_id INT NOT NULL;
-- stream
UPDATE tenant SET code = 2;
