package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"golang.org/x/term"

	"daybook/internal/config"
	"daybook/internal/setup"
	"daybook/internal/source"
	"daybook/internal/systemd"
)

func (a *app) initCommand() *cobra.Command {
	var plan setup.Plan
	var secured bool
	var caFile string
	command := &cobra.Command{
		Use:   "init URL",
		Short: "Write a config for a database, with a strategy proposed for each table",
		Long: `Write a commented config for the database at mysql://USER[:PASSWORD]@HOST[:PORT][/DATABASE], with the server's
time zone and a strategy proposed for each table. It never replaces a file. The password goes into a file of
its own beside the config; on a terminal it is asked for if the URL has none.`,
		Example: "  daybook init mysql://daybook@db1:3306/gmall\n" +
			"  sudo daybook init mysql://daybook@db1/gmall --lake hdfs://namenode:8020/origin_data -c /etc/daybook/daybook.yaml",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			plan.File = a.configFile
			if plan.Source, err = config.ParseURL(args[0]); err != nil {
				return err
			}
			if secured || caFile != "" {
				plan.Source.TLS = &config.TLS{Verify: true}
			}
			if caFile != "" {
				plan.Source.TLS.CAFile, err = filepath.Abs(caFile)
			}
			if err == nil && plan.Root != "" && !strings.Contains(plan.Root, "://") {
				plan.Root, err = filepath.Abs(plan.Root)
			}
			if err := errors.Join(err, setup.Vacant(plan.File)); err != nil {
				return err
			}
			return writeConfig(command.Context(), plan)
		},
	}
	command.Flags().StringVar(&plan.Root, "lake", "", "the lake's `ROOT`: a local folder or an hdfs:// URL")
	command.Flags().BoolVar(&secured, "tls", false, "connect with TLS")
	command.Flags().StringVar(&caFile, "ca-file", "", "connect with TLS, and trust the authorities in this PEM `FILE`")
	return command
}

func writeConfig(ctx context.Context, plan setup.Plan) error {
	options, err := sourceOptions(&plan.Source, zap.NewNop())
	if err == nil && options.Password == "" && isTerminal(os.Stdin) {
		options.Password, err = askPassword(options.User)
	}
	if err != nil {
		return err
	}
	server, err := source.Open(ctx, options)
	if err != nil {
		return err
	}
	defer server.Close()
	plan.Password = options.Password
	written, err := setup.Init(ctx, server, plan)
	if err != nil {
		return err
	}
	fmt.Printf("Wrote %s, with %s.\n", plan.File, english.Plural(written.Tables, "table", ""))
	if written.PasswordFile != "" {
		if account := systemd.AccountFor(plan.File); account != nil {
			err = os.Lchown(written.PasswordFile, account.UID, account.GID)
		}
		fmt.Printf("The password is in %s.\n", written.PasswordFile)
	}
	fmt.Printf("Look it over, then run: daybook check -c %s\n", plan.File)
	return err
}

func askPassword(user string) (string, error) {
	signal.Reset(os.Interrupt) // Nothing else would end the read.
	fmt.Fprintf(os.Stderr, "Password of %s: ", user)
	defer fmt.Fprintln(os.Stderr)
	password, err := term.ReadPassword(int(os.Stdin.Fd()))
	return string(password), err
}
