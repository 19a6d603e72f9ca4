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
	"daybook/router"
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
					return newRouter(&config.Config{Tables: entries, Calendar: c.Calendar}, "")
				},
			}, os.Stdout)
		},
	}
}

// outputChecks makes each output on its own, so that a fault in one's secrets hides nothing of the other.
func (a *app) outputChecks() map[string]func(context.Context) error {
	checks := map[string]func(context.Context) error{}
	add := func(name string, alone config.Config) {
		checks[name] = func(ctx context.Context) error {
			outputs, err := liveOutputs(&alone, a.log)
			if err != nil {
				return err
			}
			defer func() { _ = outputs[name].Close() }()
			return outputs[name].Check(ctx)
		}
	}
	if alone := *a.config; alone.Kafka != nil {
		alone.Elasticsearch = nil
		add("kafka", alone)
	}
	if alone := *a.config; alone.Elasticsearch != nil {
		alone.Kafka = nil
		add("elasticsearch", alone)
	}
	return checks
}
