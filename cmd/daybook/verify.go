package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"daybook/internal/service"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [TABLE...]",
		Short: "Compare the kept state with MySQL, and list the keys that differ",
		Long: `Read tables from MySQL and compare them with the kept state at one position of the binlog, so that
writes meanwhile cause no false alarm. It changes nothing, and exits 3 if anything differs.`,
		Example: "  daybook verify\n  daybook verify order_info gmall.user_info",
		RunE: a.withService(toCapture, func(ctx context.Context, s *service.Service, args []string) error {
			return s.Verify(ctx, args, os.Stdout)
		}),
	}
}
