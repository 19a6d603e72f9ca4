package binlog

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"daybook/internal/row"
	"daybook/test/helpers/mysqltest"
)

type rowCounter struct {
	table *row.Table
	rows  int
}

func (c *rowCounter) Table(row.TableName) *row.Table { return c.table }
func (c *rowCounter) Statement(*Statement) error     { return nil }

func (c *rowCounter) Rows(rows *Rows) error {
	c.rows += len(rows.Changes.Ops)
	return nil
}

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

// BenchmarkCatchUp reads and decodes orders of 17 columns from a real server.
func BenchmarkCatchUp(b *testing.B) {
	server := mysqltest.Start(b, "8.4")
	for _, size := range []struct{ transactions, rows int }{{100_000, 1}, {400, 1000}} {
		r := newRig(b, server)
		r.exec(createNumbers + `CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, consignee VARCHAR(100), tel VARCHAR(20),
				total DECIMAL(16,2), status VARCHAR(20), user BIGINT, payment VARCHAR(20), address VARCHAR(1000), trade VARCHAR(50),
				body VARCHAR(200), created DATETIME, operated DATETIME, expires DATETIME, province INT,
				coupon DECIMAL(16,2), original DECIMAL(16,2), freight DECIMAL(16,2));
			DELIMITER //
			CREATE PROCEDURE load_orders(transactions INT, size INT) WHILE transactions > 0 DO
				INSERT INTO orders SELECT NULL, '王伟文', '13800138000', i * 1.01, '1001', i, '1101', REPEAT('街', 20), MD5(i),
					REPEAT('货', 20), NOW(), NOW(), NOW(), i, 1.5, i * 1.02, 8 FROM n LIMIT size;
				SET transactions = transactions - 1;
			END WHILE//`)
		r.exec("FLUSH BINARY LOGS")
		start := r.head()
		r.exec(fmt.Sprintf("CALL load_orders(%d, %d)", size.transactions, size.rows))
		table, rows := r.describe("orders"), size.transactions*size.rows
		b.Run(fmt.Sprintf("%d rows each", size.rows), func(b *testing.B) {
			b.ReportAllocs()
			before := cpuSeconds(b)
			for b.Loop() {
				f, counter := r.followWith(Options{Start: start}), &rowCounter{table: table}
				for counter.rows < rows {
					select {
					case <-f.reader.Ready():
					case <-f.ended:
						b.Fatal(f.err)
					}
					for _, t := range f.reader.Take() {
						if err := f.decoder.Decode(t, counter); err != nil {
							b.Fatal(err)
						}
					}
				}
				f.stop()
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric(float64(b.N*rows)/(cpuSeconds(b)-before), "rows/cpu-s")
		})
	}
}
