package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"go.uber.org/zap"

	"daybook/internal/fault"
	"daybook/internal/retry"
	"daybook/internal/row"
	"daybook/internal/service"
	"daybook/internal/status"
)

// portPatience is how long whoever has the port is given to let go of it, or to show that it owns the lake.
const portPatience = 5 * time.Second

const listenEvery = 250 * time.Millisecond

// startHTTP serves the page, where the config has an address for it, until ctx ends or stop is called.
func (a *app) startHTTP(ctx context.Context, s *service.Service) (stop func(), err error) {
	if a.config.HTTP == "" {
		return func() {}, nil
	}
	monitor, err := a.newMonitor(s)
	if err != nil {
		return nil, err
	}
	listener, err := a.listen(ctx, s)
	if err != nil {
		return nil, err
	}
	return alongside(ctx, func(ctx context.Context) { a.serveHTTP(ctx, listener, monitor) }), nil
}

// listen gives no listener and no error where the port is busy but this process may be a standby, which must not
// be kept from its work by the owner's port.
func (a *app) listen(ctx context.Context, s *service.Service) (listener net.Listener, err error) {
	isBusy := func(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }
	err = retry.Policy{First: listenEvery, Longest: listenEvery, Patience: portPatience}.Do(ctx, isBusy, func() (err error) {
		listener, err = net.Listen("tcp", a.config.HTTP)
		if !isBusy(err) {
			return err
		}
		asking, cancel := context.WithTimeout(ctx, portPatience)
		defer cancel()
		if report, unknown := s.Status(asking); unknown == nil && !report.Running {
			return err
		}
		a.log.Warn("the HTTP port is busy; the status page starts when it is free", zap.String("address", a.config.HTTP))
		return nil
	})
	if err != nil && ctx.Err() == nil {
		return nil, fault.Setupf("cannot serve HTTP: %w; in %s, set `http` to another address, or to \"\" for none", err, a.configFile)
	}
	return listener, nil
}

// serveHTTP serves until ctx ends. Without a listener, it first waits for the port.
func (a *app) serveHTTP(ctx context.Context, listener net.Listener, monitor *status.Monitor) {
	if listener == nil {
		err := retry.Policy{First: listenEvery, Longest: listenEvery}.Do(ctx, retry.Always, func() (err error) {
			listener, err = net.Listen("tcp", a.config.HTTP)
			return err
		})
		if err != nil {
			return
		}
	}
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { monitor.Run(ctx) })

	server := &http.Server{Handler: monitor.Handler(), ErrorLog: zap.NewStdLog(a.log),
		ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	a.log.Info("serving the status page", zap.String("url", "http://"+listener.Addr().String()))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		a.log.Error("the status page has stopped", zap.Error(err))
	}
}

func (a *app) newMonitor(s *service.Service) (*status.Monitor, error) {
	host, err := os.Hostname()
	routes := newRouter(a.config, "")
	outputs := func(table row.TableName) (names []string) {
		route := routes.Route(table, false)
		if route == nil {
			// It is captured, so the source must ignore the case of names.
			route = routes.Route(table, true)
		}
		if route == nil {
			return nil
		}
		for _, output := range route.Outputs {
			if output.Lake {
				names = append(names, output.Name)
			}
		}
		return names
	}
	return status.NewMonitor(status.Options{Instance: s, Version: buildVersion(), Process: fmt.Sprintf("process %d on %s", os.Getpid(), host),
		Calendar: s.Calendar, Manual: a.config.Calendar.Manual, Outputs: outputs, Log: a.log}), err
}
