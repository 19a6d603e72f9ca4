// Package dayclose turns the state at a cut into partitions and a receipt. It only stages them: they are
// published once a checkpoint holds the intent.
package dayclose

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/internal/calendar"
	"daybook/internal/manifest"
	"daybook/internal/state"
	"daybook/internal/store"
	"daybook/router"
	"daybook/writers"
)

// Stage is where files wait to be published.
type Stage interface {
	NewStage() string
	StageFile(ctx context.Context, stage, file string, content *io.SectionReader) error
	DropStage(ctx context.Context, stage string) error
}

// Options say how partitions are written.
type Options struct {
	Router   *router.Router
	Calendar *calendar.Calendar
	Format   writers.Format
	// Path is the template of a partition's folder.
	Path         string
	SkipFirstDay bool
	KeepDays     int
	Scratch      string
	// Workers is how many partitions are written at once.
	Workers int
	Log     *zap.Logger
}

// Closer stages partitions.
type Closer struct {
	Options
	files *state.Files
	stage Stage
}

// New makes a closer that reads the state from files.
func New(options Options, files *state.Files, stage Stage) *Closer {
	return &Closer{Options: options, files: files, stage: stage}
}

// Scope narrows a day that is published again.
type Scope struct {
	// Outputs are the names of the outputs or of their source tables. None means all.
	Outputs []string
	// WithLate takes the rows of outputs with day columns from the manifest's state instead of the cut's.
	WithLate bool
}

// StageDay stages a day's partitions, each with its _SUCCESS, and gives their receipt. An output that cannot be
// written for a cause of its own is named in the receipt, and the others go on.
func (c *Closer) StageDay(ctx context.Context, m *manifest.Manifest, cut *manifest.Cut, scope Scope) (*manifest.Receipt, []manifest.Publication, error) {
	outputs, err := scope.narrow(c.outputs(m, cut))
	if err != nil {
		return nil, nil, err
	}
	receipt := &manifest.Receipt{Day: cut.Day, Position: cut.Position, CutTime: cut.Time,
		Tables: map[string]manifest.Partition{}, Missing: map[string]string{}}
	var publications []manifest.Publication
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.Workers)
	for _, o := range outputs {
		if scope.WithLate {
			o.takeLate(m)
		}
		if !o.due() {
			receipt.NotDue = append(receipt.NotDue, o.name)
			continue
		}
		group.Go(func() error {
			partition, publication, err := c.stageFolder(ctx, o, true)
			if fatal(ctx, err) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				receipt.Missing[o.name] = remedy(err)
				c.Log.Error("partition not published", zap.String("day", cut.Day), zap.String("table", o.name), zap.String("reason", remedy(err)))
				return nil
			}
			receipt.Tables[o.name], publications = partition, append(publications, publication)
			return nil
		})
	}
	err = group.Wait()
	slices.Sort(receipt.NotDue)
	return receipt, publications, err
}

// Each writes a day's partitions, or the named ones, and shows their files to visit. It stages nothing, and
// gives the reasons of those that could not be written.
func (c *Closer) Each(ctx context.Context, m *manifest.Manifest, cut *manifest.Cut, names []string,
	visit func(name, folder, file string, content *io.SectionReader) error) (missing []error, err error) {
	outputs, err := Scope{Outputs: names}.narrow(c.outputs(m, cut))
	for _, o := range outputs {
		if !o.due() {
			continue
		}
		_, err := c.write(ctx, o, 0, func(file string, content *io.SectionReader) error { return visit(o.name, o.folder, file, content) })
		if fatal(ctx, err) {
			return nil, err
		} else if err != nil {
			missing = append(missing, fmt.Errorf("%s: %s", o.name, remedy(err)))
		}
	}
	return missing, err
}

// Restate marks in a day's receipt the partitions whose tables the cut now calls inexact.
func (c *Closer) Restate(receipt *manifest.Receipt, m *manifest.Manifest, cut *manifest.Cut) {
	for _, o := range c.outputs(m, cut) {
		partition, published := receipt.Tables[o.name]
		if _, inexact, _ := o.present(); published && partition.Exact && inexact != "" {
			partition.Exact, partition.Reason = false, inexact
			receipt.Tables[o.name] = partition
		}
	}
}

// StageReceipt stages a receipt, which must be published after the partitions that it describes.
func (c *Closer) StageReceipt(ctx context.Context, receipt *manifest.Receipt, target string) (manifest.Publication, error) {
	text, err := json.MarshalIndent(receipt, "", "  ")
	if err != nil {
		return manifest.Publication{}, err
	}
	publication := manifest.Publication{Staged: c.stage.NewStage(), Target: target}
	return publication, c.stage.StageFile(ctx, publication.Staged, "", store.Bytes(append(text, '\n')))
}

// ownFault marks trouble that is one output's alone, and that trying again would not mend.
type ownFault struct{ error }

func (f ownFault) Unwrap() error { return f.error }

func fatal(ctx context.Context, err error) bool {
	_, own := errors.AsType[ownFault](err)
	own = own || errors.Is(err, state.ErrDamaged) || errors.Is(err, state.ErrNotKept) || errors.Is(err, writers.ErrValue)
	return err != nil && (!own || ctx.Err() != nil)
}

func remedy(err error) string {
	if errors.Is(err, state.ErrDamaged) {
		return err.Error() + "; go back with `daybook checkpoints` and `daybook restore ID`, then `daybook rebuild` the day, " +
			"or go on from the present with `daybook reread TABLE`"
	}
	return err.Error()
}
