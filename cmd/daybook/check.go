package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"daybook/internal/config"
	"daybook/internal/setup"
	"daybook/internal/source"
	"daybook/router"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Test the source, the lake and the outputs, and print each problem with its remedy",
		Long: `Test the source's settings and grants, the config against its tables, the lake, the scratch folder and the
live outputs. It is safe beside a running service. It exits 2 for a fault, and 0 if there are only warnings.`,
		Example: "  daybook check\n  sudo daybook check -c /etc/daybook/daybook.yaml",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.load(); err != nil {
				return err
			}
			c := a.config
			return setup.Check(command.Context(), setup.Subject{Config: c, Databases: namedDatabases(c), Store: storeOptions(c, toLook), Outputs: a.outputChecks(),
				Connect: func(ctx context.Context) (*source.Server, error) {
					options, err := sourceOptions(&c.Source, a.log)
					if err != nil {
						return nil, err
					}
					return source.Open(ctx, options)
				},
				Router: func(entries []config.Table) *router.Router {
					return newRouter((&config.Config{Tables: entries}).InZone(cmp.Or(c.Calendar.Zone, time.UTC)), "")
				},
			}, os.Stdout)
		},
	}
}
