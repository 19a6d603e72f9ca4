package service

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"daybook/checkpoint"
	"daybook/internal/manifest"
	"daybook/internal/state"
)

// Checkpoint describes a saved checkpoint. Its keys are a promise to users.
type Checkpoint struct {
	ID            int64     `json:"id"`
	Time          time.Time `json:"time"`
	GTIDSet       string    `json:"gtid_set"`
	Binlog        string    `json:"binlog"`
	LastClosedDay string    `json:"last_closed_day"`
	// Damage says what is wrong with the checkpoint, or with a file that it names.
	Damage string `json:"damage,omitempty"`
}

// Checkpoints lists the saved checkpoints, oldest first. With check, it also reads every file that they name.
func (s *Service) Checkpoints(ctx context.Context, check bool) ([]Checkpoint, error) {
	ids, err := s.lake.List(ctx)
	if err != nil {
		return nil, err
	}
	list := []Checkpoint{}
	checker := &checker{lake: s.lake, state: s.readOnlyFiles().NewChecker(), soundSegments: map[string]bool{}}
	for _, id := range ids {
		entry := Checkpoint{ID: id}
		saved, err := s.lake.Load(ctx, id)
		if err == nil {
			entry = s.describe(saved)
		}
		if err == nil && check {
			err = checker.check(ctx, saved.Manifest)
		}
		switch {
		case isDamage(err) && s.thinnedOut(ctx, id):
			continue
		case isDamage(err):
			entry.Damage = err.Error()
		case errors.Is(err, fs.ErrNotExist):
			continue // The owner has just thinned it out.
		case err != nil:
			return nil, err
		}
		list = append(list, entry)
	}
	return list, nil
}

func (s *Service) describe(saved *checkpoint.Saved) Checkpoint {
	report := s.reportOf(saved.Manifest)
	return Checkpoint{ID: saved.ID, Time: saved.Time, GTIDSet: report.GTIDSet, Binlog: report.Binlog, LastClosedDay: report.LastClosedDay}
}

func isDamage(err error) bool {
	return errors.Is(err, checkpoint.ErrDamaged) || errors.Is(err, state.ErrDamaged)
}

// checker reads the files that checkpoints name, each once.
type checker struct {
	lake          *checkpoint.Lake
	state         *state.Checker
	soundSegments map[string]bool
}

func (c *checker) check(ctx context.Context, m *manifest.Manifest) error {
	for _, segment := range m.Archive {
		if c.soundSegments[segment.Name] {
			continue
		}
		if _, err := c.lake.ReadCuts(ctx, segment); err != nil {
			return err
		}
		c.soundSegments[segment.Name] = true
	}
	return c.state.Check(ctx, m)
}

// thinnedOut reports whether the owner has removed a checkpoint, and so perhaps the files that it named.
func (s *Service) thinnedOut(ctx context.Context, id int64) bool {
	_, err := s.lake.Load(ctx, id)
	return errors.Is(err, fs.ErrNotExist)
}
