package simulation

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"daybook/internal/dayclose"
	"daybook/internal/feed"
	"daybook/internal/follow"
	"daybook/internal/manifest"
	"daybook/internal/service"
	"daybook/internal/track"
	"daybook/internal/upstream"
	"daybook/router"
	"daybook/test/helpers/storetest"
)

const lease = 6 * time.Second

// delays decides how long each operation takes, and so in which order the goroutines run. It is safe for concurrent use.
type delays struct {
	mu     sync.Mutex
	random *rand.Rand
}

// upTo is mostly far below the longest, and never 0.
func (d *delays) upTo(longest time.Duration) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	share := d.random.Float64()
	return time.Microsecond + time.Duration(share*share*share*float64(longest))
}

// process is one life of Daybook.
type process struct {
	*service.Service
	ctx    context.Context
	cancel context.CancelFunc
	// isDead is set by a crash. Nothing that the process does afterwards has any effect.
	isDead atomic.Bool
	ended  sync.WaitGroup
}

func (p *process) crash() {
	p.isDead.Store(true)
	p.cancel()
}

// stop ends the process as a signal does, and waits for it.
func (p *process) stop() {
	p.cancel()
	p.ended.Wait()
}

// newProcess starts nothing.
func (w *world) newProcess() *process {
	p := &process{}
	p.ctx, p.cancel = context.WithCancel(w.t.Context())
	lake := storetest.Wrap(w.disk)
	lake.Intercept(func(operation storetest.Operation) storetest.When {
		time.Sleep(w.delays.upTo(20 * time.Millisecond))
		if intercept := w.intercept.Load(); intercept != nil && !p.isDead.Load() {
			(*intercept)(p, operation)
		}
		if p.isDead.Load() || w.isLakeDown.Load() {
			return storetest.Before
		}
		return storetest.Never
	})
	stages := w.stages(&producer{topic: w.topic, delays: w.delays, isDead: p.isDead.Load})
	var err error
	p.Service, err = service.Open(p.ctx, service.Options{
		Name:               "default",
		Direct:             lake,
		Zone:               time.UTC,
		Stages:             func(*time.Location) (*service.Stages, error) { return stages, nil },
		KeepDays:           w.keepDays,
		CheckpointInterval: 2 * time.Second,
		Lease:              lease,
		MergeBytes:         1 << 20,
		TailBytes:          w.bufferBytes,
		Scratch:            w.scratch,
		Log:                w.log,
	})
	require.NoError(w.t, err)
	w.processes = append(w.processes, p)
	return p
}

func (w *world) stages(live *producer) *service.Stages {
	settings := &manifest.Settings{Timezone: "UTC", Period: 24 * time.Hour, Path: "{table}/{day}", Format: "parquet"}
	days, err := settings.Calendar()
	require.NoError(w.t, err)
	routes := router.New(router.Options{Zone: time.UTC, Rules: rules})
	return &service.Stages{
		Close: dayclose.Options{Planner: dayclose.Planner{Router: routes, Settings: settings}, Scratch: w.scratch, Workers: 2, Log: w.log},
		Follow: follow.Options{
			Dial:     func(context.Context) (upstream.Source, error) { return connection{w.server, w.delays}, nil },
			Tables:   track.Options{Router: routes, BufferBytes: w.bufferBytes, SpoolBytes: 1 << 30, Log: w.log},
			Calendar: days,
			Settings: settings,
			Workers:  1,
		},
		Live: []feed.Output{{Name: "topic", Live: live, Takes: func(output *router.Output) bool { return output.Kafka }}},
	}
}

// start runs the service in a new process.
func (w *world) start() {
	p := w.newProcess()
	p.ended.Go(func() { assert.NoError(w.t, p.Run(p.ctx)) })
	w.running = p
}
