package source

import (
	"context"
	"fmt"
	"strconv"
	"strings"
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

// TimeZone is the server's default zone: its name where it has one ("Asia/Shanghai", "UTC"), or else its present
// offset ("+08:00"), because a system's abbreviation such as CST stands for several.
func (s *Server) TimeZone(ctx context.Context) (string, error) {
	return ask(ctx, s, func(c *Conn) (string, error) {
		zone, err := c.value("SELECT @@global.time_zone")
		if err != nil || strings.Contains(zone, "/") {
			return zone, err
		}
		offset, err := c.value("SELECT TIMESTAMPDIFF(MINUTE, NOW(), CONVERT_TZ(NOW(), '+00:00', @@global.time_zone))")
		switch minutes := number(offset); {
		case minutes > 0:
			return fmt.Sprintf("+%02d:%02d", minutes/60, minutes%60), err
		case minutes < 0:
			return fmt.Sprintf("-%02d:%02d", -minutes/60, -minutes%60), err
		}
		return "UTC", err
	})
}
