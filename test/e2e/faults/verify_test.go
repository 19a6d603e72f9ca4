package faults

import (
	"fmt"
	"strings"
	"testing"

	"daybook/test/helpers/daybooktest"
	"daybook/test/helpers/oracle"
)

func TestVerifyRaisesNoAlarmUnderWrites(t *testing.T) {
	s := newSite(t, sharedServer)
	s.begin(t)
	service := s.serve(t)
	for range 2 {
		verify := s.Start(t, "verify")
		for verify.Running() {
			s.write(t)
		}
		daybooktest.Mentions(t, verify.Expect(t, 0).Stdout, "orders: equal", "visits: equal")
	}
	s.closeDay(t, day3)
	service.Stop(t)
}

func TestAnUnloggedSchemaChangeIsLearntFromTheNextRow(t *testing.T) {
	s := newSite(t, sharedServer)
	s.closeDay(t, day1)
	s.exec(t, "SET sql_log_bin = 0; ALTER TABLE orders ADD note INT; SET sql_log_bin = 1; UPDATE orders SET note = 7 WHERE id = 1;")
	s.Run(t, "sync", day2)
	oracle.Same(t, "orders", s.mysql(t, "orders", ""), s.Rows(t, "orders", day2))
}

func TestVerifyListsUnloggedChangesAndRereadMendsThem(t *testing.T) {
	s := newSite(t, sharedServer)
	s.begin(t)
	s.stamp++
	s.exec(t, fmt.Sprintf(`SET sql_log_bin = 0; DELETE FROM orders WHERE id = 3; UPDATE orders SET stamp = %d WHERE id = 1;
		INSERT INTO orders VALUES (77, %[1]d); INSERT INTO visits VALUES ('cart', 0);`, s.stamp))
	s.logged = s.mysql(t, "orders", "id IN (1, 77)").Rows

	result := s.Expect(t, 3, "verify")
	daybooktest.Mentions(t, result.Stdout, "only in MySQL: id=77\n", "other values: id=1\n", "only in the lake: id=3\n", `only in MySQL: page="cart", stamp=0`)
	daybooktest.Mentions(t, result.Stderr, "daybook reread")
	if listed := strings.Count(result.Stdout, "="); listed != 5 {
		t.Errorf("other rows are listed too:\n%s", result.Stdout)
	}
	s.Run(t, "reread", "orders")
	s.Run(t, "verify", "orders")
	s.Expect(t, 3, "verify", "visits")
	s.Run(t, "reread", "visits")
	s.closeDay(t, day3)
}
