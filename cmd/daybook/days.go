package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"daybook/checkpoint"
	"daybook/internal/fault"
	"daybook/internal/service"
)

// ask has a request done, and prints what comes of it.
func (a *app) ask(ctx context.Context, s *service.Service, request checkpoint.Request) error {
	output, err := s.Do(ctx, request)
	_, _ = fmt.Fprint(a.results, output)
	return err
}

func (a *app) syncCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sync [DAY]",
		Short: "Do all that is due up to the binlog's present end, and exit",
		Long: `Do all that is due up to the binlog's present end, in every output, save a checkpoint, and exit.
With "calendar.close: manual" and a DAY, close that day there. A day that is closed already stays as it is.
If the service is running, it does the work.`,
		Example: "  daybook sync\n  daybook sync 2020-06-14",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withService(toCapture, func(ctx context.Context, s *service.Service, args []string) error {
			request := checkpoint.Request{Command: service.Sync}
			if len(args) > 0 {
				if request.Day = args[0]; request.Day == "" {
					return fault.Setupf("the day is empty; give one such as 2020-06-14, or leave it out")
				}
			}
			return a.ask(ctx, s, request)
		}),
	}
}

var looksLikeDay = regexp.MustCompile(`^$|^\d+[-/.]\d+[-/.]\d+|^\d{8}$`)

func (a *app) waitCommand() *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "wait [DAY] [TABLE...]",
		Short: "Wait until a day is published; yesterday by default",
		Long: `Wait until a day is published. It exits 0 if the day, or the named tables of it, are whole and exact;
3 if they are not; and 4 when the time is up. Tables are named as in the day's receipt.`,
		Example: "  daybook wait\n  daybook wait 2020-06-14 order_info --timeout 2h",
	}
	command.Flags().DurationVar(&timeout, "timeout", 30*time.Minute, "how long to wait; 0 waits for ever")
	command.RunE = a.withService(toWait, func(ctx context.Context, s *service.Service, args []string) error {
		if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		var output string
		day, names, err := dayToWaitFor(ctx, s, args)
		if err == nil {
			output, err = s.Wait(ctx, day, names)
		}
		if err != nil && ctx.Err() == context.DeadlineExceeded {
			return fault.With(fault.TimedOut, fmt.Errorf("%s was not published within %s; `daybook status` says what is in the way", cmp.Or(day, "yesterday"), timeout))
		}
		fmt.Print(output)
		return err
	})
	return command
}

// dayToWaitFor splits wait's arguments into the day and the tables.
func dayToWaitFor(ctx context.Context, s *service.Service, args []string) (day string, names []string, err error) {
	if len(args) == 0 || !looksLikeDay.MatchString(args[0]) {
		day, err = s.LastEndedDay(ctx)
		return day, args, err
	}
	if _, err := s.Look(ctx); err != nil {
		return args[0], nil, err
	}
	_, err = s.Calendar().Parse(args[0])
	return args[0], args[1:], fault.With(fault.Setup, err)
}

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "status",
		Short:   "Show the phase, the lag, the tables, the last closed day and what is blocked",
		Example: "  daybook status\n  daybook status --json | jq .lag_seconds",
		Args:    cobra.NoArgs,
		RunE: a.withService(toLook, func(ctx context.Context, s *service.Service, _ []string) error {
			report, err := s.Status(ctx)
			if err != nil {
				return err
			}
			if asJSON {
				return jsonOut().Encode(report)
			}
			return report.WriteText(os.Stdout)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func jsonOut() *json.Encoder {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder
}
