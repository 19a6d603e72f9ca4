-- about: a logged SAVEPOINT does not end its transaction, undone InnoDB work never appears, and MyISAM writes survive a rollback
CREATE TABLE steps (id INT PRIMARY KEY, v VARCHAR(10)) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
CREATE TABLE trail (id INT PRIMARY KEY) ENGINE=MyISAM;
INSERT INTO steps VALUES (1, 'base'), (2, 'base');
-- stream
BEGIN;
INSERT INTO steps VALUES (3, 'kept');
SAVEPOINT outer_sp;
DELETE FROM steps WHERE id = 1;
SAVEPOINT `inner sp`;
INSERT INTO steps VALUES (4, 'undone');
ROLLBACK TO SAVEPOINT outer_sp;
INSERT INTO steps VALUES (5, 'kept');
RELEASE SAVEPOINT outer_sp;
COMMIT;
BEGIN;
INSERT INTO trail VALUES (1);
INSERT INTO steps VALUES (6, 'kept');
SAVEPOINT mixed;
INSERT INTO steps VALUES (7, 'undone');
UPDATE steps SET v = 'undone' WHERE id = 2;
ROLLBACK TO SAVEPOINT mixed;
INSERT INTO steps VALUES (8, 'kept');
COMMIT;
BEGIN;
INSERT INTO trail VALUES (2);
INSERT INTO steps VALUES (9, 'undone');
ROLLBACK;
