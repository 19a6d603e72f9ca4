package source

import (
	"context"
	"strconv"
	"time"
)

// Retention is how long the server keeps a binlog file, or 0 where it never removes one by age.
func (s *Server) Retention(ctx context.Context) (time.Duration, error) {
	return ask(ctx, s, (*Conn).retention)
}

func (c *Conn) retention() (time.Duration, error) {
	v, err := c.variables("binlog_expire_logs_seconds", "expire_logs_days", "binlog_expire_logs_auto_purge")
	if err != nil || v["binlog_expire_logs_auto_purge"] == "OFF" {
		return 0, err
	}
	if seconds := number(v["binlog_expire_logs_seconds"]); seconds > 0 {
		return time.Duration(seconds) * time.Second, nil
	}
	days, _ := strconv.ParseFloat(v["expire_logs_days"], 64) // absent from 8.4 on
	return time.Duration(days * float64(24*time.Hour)), nil
}
