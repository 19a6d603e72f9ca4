package main

import (
	"context"

	"github.com/spf13/cobra"

	"daybook/internal/fault"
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
		RunE: func(command *cobra.Command, args []string) error {
			started := false
			err := a.withService(forEver, func(ctx context.Context, s *service.Service, _ []string) error {
				stopHTTP, err := a.startHTTP(ctx, s)
				if err != nil {
					return err
				}
				defer stopHTTP()
				defer alongside(ctx, func(ctx context.Context) { systemd.Notify(ctx, s, a.log) })()
				started = true
				return s.Run(ctx)
			})(command, args)
			if !started && fault.CodeOf(err) == fault.Setup {
				a.recordFailedStart(command.Context(), err)
			}
			return err
		},
	}
}

// recordFailedStart lets `status` say why the service did not start. It reaches the lake as `status` does, without
// the source's secrets, since they may be what failed. A config that cannot be read names no lake.
func (a *app) recordFailedStart(ctx context.Context, failure error) {
	if a.config == nil {
		return
	}
	s, err := service.Open(ctx, serviceOptions(a.config, toLook, a.log))
	if err != nil {
		return
	}
	defer func() { _ = s.Close() }()
	s.RecordExit(ctx, failure)
}
