package main

import (
	"context"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"daybook/internal/config"
	"daybook/internal/service"
	"daybook/internal/status"
	"daybook/internal/systemd"
)

// app is what the commands share.
type app struct {
	configFile string
	started    bool

	config *config.Config
	log    *zap.Logger
	// terminal is nil unless progress is shown. results is standard output, kept clear of the bars.
	terminal *status.Terminal
	results  io.Writer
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
	if account := systemd.AccountFor(a.configFile); account != nil {
		if err := account.Become(); err != nil {
			return err
		}
	}
	if a.config, err = config.Load(a.configFile); err != nil {
		return err
	}
	a.log, a.results = newLogger(a.config.Log), os.Stdout
	if isTerminal(os.Stderr) && a.config.Log.Format != "json" {
		a.terminal = status.NewTerminal(os.Stderr)
		if a.log = loggerTo(a.terminal, a.config.Log); isTerminal(os.Stdout) {
			a.results = a.terminal
		}
	}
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
		s, err := service.Open(command.Context(), serviceOptions(a.config, n, a.log))
		if err != nil {
			return err
		}
		defer func() { _ = s.Close() }()
		defer a.showProgress(command.Context(), s)()
		return body(command.Context(), s, args)
	}
}

// look gives the config the zone that its lake has on record, where it names none.
func (a *app) look(ctx context.Context, s *service.Service) error {
	_, err := s.Look(ctx)
	a.config = a.config.InZone(s.Calendar().Zone())
	return err
}

// showProgress draws bars while a command runs on a terminal.
func (a *app) showProgress(ctx context.Context, s *service.Service) (stop func()) {
	if a.terminal == nil {
		return func() {}
	}
	return alongside(ctx, func(ctx context.Context) { a.terminal.Follow(ctx, s.Report) })
}

// alongside runs a helper until ctx ends or stop is called. stop waits for it.
func alongside(ctx context.Context, helper func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var group sync.WaitGroup
	group.Go(func() { helper(ctx) })
	return func() {
		cancel()
		group.Wait()
	}
}
