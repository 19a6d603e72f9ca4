// Package systemd fits the service to its units: it tells the manager how the service stands, and runs a
// command from a shell as the units' user.
package systemd

import (
	"context"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"go.uber.org/zap"

	"daybook/internal/status"
)

// startPatience is how long readiness waits for the first answer of the source and the lake.
const startPatience = 30 * time.Second

// Service is what is reported on. Neither method blocks.
type Service interface {
	Report() *status.Report
	// Alive is when the service last showed that it is not stuck.
	Alive() time.Time
}

// Notify keeps the service manager, if there is one, informed until ctx ends.
//
// The service is ready once the source's set-up has been accepted, so that `systemctl start` fails on a wrong
// one; or once it is waiting, as a standby or through an outage. The watchdog is fed only for new signs of life.
func Notify(ctx context.Context, service Service, log *zap.Logger) {
	interval := time.Second / 2
	watchdog, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		log.Warn("the watchdog's settings cannot be read", zap.Error(err))
	} else if watchdog > 0 {
		interval = min(interval, watchdog/4)
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()

	var alive time.Time
	for began, ready, warned := time.Now(), false, false; ; {
		report := service.Report()
		message := "STATUS=" + report.Line()
		if !ready && (report.Phase != status.Connecting || !report.Healthy() || time.Since(began) > startPatience) {
			message += "\n" + daemon.SdNotifyReady
		}
		if latest := service.Alive(); watchdog > 0 && latest.After(alive) {
			message, alive = message+"\n"+daemon.SdNotifyWatchdog, latest
		}
		sent, err := daemon.SdNotify(false, message)
		switch {
		case sent:
			ready = ready || strings.Contains(message, "\n"+daemon.SdNotifyReady)
		case err == nil:
			return
		case !warned:
			log.Warn("systemd was not notified", zap.Error(err))
			warned = true
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			_, _ = daemon.SdNotify(false, daemon.SdNotifyStopping+"\nSTATUS=stopping")
			return
		}
	}
}
