package main

import (
	"context"

	"github.com/spf13/cobra"

	"daybook/internal/service"
	"daybook/internal/systemd"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run the service: read the tables once, then follow the binlog and close days",
		Long: `Run the service. It outwaits outages of the source and the lake. SIGTERM saves a checkpoint and exits 0.
A second service on the same lake waits as a standby, and takes over when the first is gone.
It serves a status page, /status, /metrics and /healthz at the address that "http" names.`,
		Example: "  daybook run -c /etc/daybook/daybook.yaml",
		Args:    cobra.NoArgs,
		RunE: a.withService(forEver, func(ctx context.Context, s *service.Service, _ []string) error {
			if a.config.HTTP != "" {
				monitor, err := a.newMonitor(s)
				if err != nil {
					return err
				}
				listener, err := a.listen(ctx, s)
				if err != nil {
					return err
				}
				defer alongside(ctx, func(ctx context.Context) { a.serveHTTP(ctx, listener, monitor) })()
			}
			defer alongside(ctx, func(ctx context.Context) { systemd.Notify(ctx, s, a.log) })()
			return s.Run(ctx)
		}),
	}
}
