-- about: rows logged at XA PREPARE count only after XA COMMIT and never after XA ROLLBACK
CREATE TABLE ledger (id INT PRIMARY KEY, v VARCHAR(12)) DEFAULT CHARSET=utf8mb4;
INSERT INTO ledger VALUES (1, 'base'), (2, 'base'), (3, 'base');
-- stream
XA START 'case-xa-commit';
INSERT INTO ledger VALUES (4, 'committed');
UPDATE ledger SET v = 'committed' WHERE id = 1;
XA END 'case-xa-commit';
XA PREPARE 'case-xa-commit';
XA COMMIT 'case-xa-commit';
XA START 'case-xa-undo', 'branch', 7;
INSERT INTO ledger VALUES (5, 'undone');
UPDATE ledger SET v = 'undone' WHERE id = 2;
DELETE FROM ledger WHERE id = 3;
XA END 'case-xa-undo', 'branch', 7;
XA PREPARE 'case-xa-undo', 'branch', 7;
XA ROLLBACK 'case-xa-undo', 'branch', 7;
XA START 'case-xa-undo', 'branch', 7;
INSERT INTO ledger VALUES (6, 'one phase');
XA END 'case-xa-undo', 'branch', 7;
XA COMMIT 'case-xa-undo', 'branch', 7 ONE PHASE;
INSERT INTO ledger VALUES (7, 'plain');
