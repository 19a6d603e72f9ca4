package mysqltest_test

import (
	"testing"

	"daybook/test/helpers/mysqltest"
)

func TestScriptSurvivesRestartAndReachesReplica(t *testing.T) {
	for _, version := range mysqltest.Versions() {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			source := mysqltest.Start(t, version)
			database := source.NewDatabase(t)
			source.Exec(t, database, `CREATE TABLE t (v VARCHAR(9)) CHARSET utf8mb4;
DELIMITER //
CREATE PROCEDURE fill() BEGIN INSERT INTO t VALUES ('订单'); END//
DELIMITER ;
CALL fill()`)
			source.Restart(t)
			replica := source.StartReplica(t)
			replica.PauseApplying(t)
			replica.ResumeApplying(t)
			replica.CatchUp(t, source)
			var got string
			if err := replica.DB.QueryRow("SELECT v FROM " + database + ".t").Scan(&got); err != nil || got != "订单" {
				t.Errorf("the replica holds %q, %v", got, err)
			}
		})
	}
}
