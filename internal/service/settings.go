package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"daybook/checkpoint"
	"daybook/internal/calendar"
	"daybook/internal/capture"
	"daybook/internal/dayclose"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/source"
	"daybook/internal/status"
)

// Stages are the options of the stages, in one time zone. Only what reads the source needs Capture and Live.
type Stages struct {
	Capture capture.Options
	Close   dayclose.Options
	Live    []LiveOutput
}

// Defaulted says which keys the config leaves to a default that a lake of format version 1 did not have.
type Defaulted struct {
	Grace, SpecialCharacters, TinyInt1 bool
}

// sourceUse says whether a tenure may ask the source, and what it does while that is out of reach.
type sourceUse int

const (
	withoutSource sourceUse = iota
	needsSource
	outwaitsSource
)

// Calendar gives the instance's days. Where the config names no zone, it is right only after Look, or once the
// service runs.
func (s *Service) Calendar() *calendar.Calendar { return s.stages.Load().Close.Calendar }

func (s *Service) useZone(zone *time.Location) error {
	if s.stages.Load() != nil && s.Calendar().Zone().String() == zone.String() {
		return nil
	}
	stages, err := s.options.Stages(zone)
	if err == nil {
		s.stages.Store(stages)
	}
	return err
}

// Look fits the instance to what its lake has on record, and gives the newest manifest. That is nil in a new lake,
// and also where the checkpoint is damaged, so that receipts can still be read and the lake restored.
func (s *Service) Look(ctx context.Context) (*manifest.Manifest, error) {
	saved, err := s.lake.Latest(ctx)
	if errors.Is(err, checkpoint.ErrDamaged) {
		return nil, nil
	}
	if err != nil || saved == nil {
		return nil, err
	}
	return saved.Manifest, s.useRecord(saved.Manifest)
}

func (s *Service) useRecord(m *manifest.Manifest) error {
	if s.options.Zone != nil || m.Settings == nil {
		return nil
	}
	zone, err := calendar.LoadZone(m.Settings.Timezone)
	if err != nil {
		return fault.Setupf("the lake's days are cut in %s: %w; set calendar.timezone", m.Settings.Timezone, err)
	}
	return s.useZone(zone)
}

// settle fits the instance to the lake that it now owns. At a first start it asks the source for its zone.
func (t *tenure) settle(ctx context.Context, m *manifest.Manifest, use sourceUse) error {
	if m.Settings != nil || use == withoutSource || t.options.Zone != nil {
		return t.useRecord(m)
	}
	var zone *time.Location
	err := t.askSource(ctx, use, func(server *source.Server) (err error) {
		zone, err = ZoneOf(ctx, server)
		return err
	})
	if err != nil {
		return err
	}
	t.log.Info("days are cut in the server's time zone", zap.Stringer("timezone", zone))
	return t.useZone(zone)
}

// ZoneOf gives the zone in which a server shows its times.
func ZoneOf(ctx context.Context, server *source.Server) (*time.Location, error) {
	name, err := server.TimeZone(ctx)
	if err != nil {
		return nil, fmt.Errorf("ask the source for its time zone: %w", err)
	}
	zone, err := calendar.LoadZone(name)
	if err != nil {
		return nil, fault.Setupf("the server's time zone, %s, is %w; set calendar.timezone", name, err)
	}
	return zone, nil
}

// askSource connects for a question that must be answered before the capture starts.
func (t *tenure) askSource(ctx context.Context, use sourceUse, ask func(*source.Server) error) error {
	pace := newPace(5 * time.Second)
	for warned := false; ; warned = true {
		server, err := source.Open(ctx, t.stages.Load().Capture.Source)
		if err == nil {
			err = ask(server)
			server.Close()
		}
		if use != outwaitsSource || fault.CodeOf(err) == fault.Setup || !source.Transient(err) {
			return err
		}
		if !warned {
			t.log.Warn("the source is out of reach; retrying", zap.Error(err))
		}
		report := t.idleReport(status.Connecting)
		report.Problems = append(report.Problems, outage(status.AboutSource, err))
		t.report.Store(report)
		t.alive.Store(time.Now().UnixNano())
		if !pause(ctx, pace.NextBackOff()) {
			return context.Cause(ctx)
		}
	}
}
