package main

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"daybook/internal/config"
	"daybook/internal/service"
)

// app is what the commands share.
type app struct {
	configFile string
	started    bool

	config *config.Config
	log    *zap.Logger
}

// needs says how a command uses the source and the lake.
type needs struct {
	// source is set for a command that may read MySQL, and so its secrets.
	source bool
	// patience is how long the lake may be out of reach, or 0 for any time.
	patience time.Duration
}

var (
	forEver   = needs{source: true}
	toCapture = needs{source: true, patience: 15 * time.Minute}
	toRebuild = needs{patience: 15 * time.Minute}
	toLook    = needs{patience: 10 * time.Second}
	toWait    = needs{}
)

func (a *app) load() (err error) {
	if a.config, err = config.Load(a.configFile); err != nil {
		return err
	}
	a.log = newLogger(a.config.Log)
	// The collector's limit leaves room for what it does not count: the program's code, and stacks of system calls.
	debug.SetMemoryLimit(a.config.Memory * 3 / 4)
	return nil
}

// withService makes a command's body, which gets the instance that the config describes.
func (a *app) withService(n needs, body func(ctx context.Context, s *service.Service, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := a.load(); err != nil {
			return err
		}
		options, err := serviceOptions(a.config, n, a.log)
		if err != nil {
			return err
		}
		s, err := service.Open(command.Context(), options)
		if err != nil {
			return err
		}
		defer func() { _ = s.Close() }()
		return body(command.Context(), s, args)
	}
}

func newLogger(settings config.Log) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime, encoding.EncodeDuration = zapcore.RFC3339TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(encoding)
	if settings.Format == "console" || settings.Format != "json" && term.IsTerminal(int(os.Stderr.Fd())) {
		encoding.EncodeTime, encoding.EncodeLevel = zapcore.TimeEncoderOfLayout(time.TimeOnly), zapcore.CapitalLevelEncoder
		encoding.ConsoleSeparator = " "
		encoder = zapcore.NewConsoleEncoder(encoding)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), settings.Level))
}
