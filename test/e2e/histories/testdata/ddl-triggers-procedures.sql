-- about: defining routines, triggers, events and views changes no table even when their bodies hold DDL, and rows they write arrive once
CREATE TABLE accounts (id INT PRIMARY KEY, balance INT) DEFAULT CHARSET=utf8mb4;
CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, what VARCHAR(30)) DEFAULT CHARSET=utf8mb4;
INSERT INTO accounts VALUES (1, 100), (2, 200);
INSERT INTO audit (what) VALUES ('start');
-- stream
DELIMITER //
CREATE DEFINER = CURRENT_USER TRIGGER clamp BEFORE UPDATE ON accounts FOR EACH ROW
BEGIN
  IF NEW.balance < 0 THEN SET NEW.balance = 0; END IF;
  INSERT INTO audit (what) VALUES (CONCAT(OLD.balance, ' to ', NEW.balance));
END//
CREATE PROCEDURE never_called()
BEGIN
  TRUNCATE TABLE accounts;
  ALTER TABLE audit DROP COLUMN what;
  DROP TABLE audit;
END//
CREATE PROCEDURE transfer(IN amount INT)
BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION ROLLBACK;
  START TRANSACTION;
  UPDATE accounts SET balance = balance - amount WHERE id = 1;
  UPDATE accounts SET balance = balance + amount WHERE id = 2;
  COMMIT;
END//
DELIMITER ;
CREATE FUNCTION doubled(n INT) RETURNS INT DETERMINISTIC RETURN n * 2;
CREATE EVENT never_fires ON SCHEDULE EVERY 1 DAY DISABLE DO TRUNCATE TABLE audit;
CREATE ALGORITHM = MERGE VIEW rich AS SELECT id, balance FROM accounts WHERE balance > 150;
CALL transfer(doubled(75));
UPDATE rich SET balance = balance + 1;
ANALYZE TABLE accounts;
OPTIMIZE TABLE audit;
DROP VIEW rich;
DROP EVENT never_fires;
DROP TRIGGER clamp;
INSERT INTO accounts VALUES (3, 300);
