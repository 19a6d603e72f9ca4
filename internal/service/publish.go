package service

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"sync"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/checkpoint"
	"daybook/internal/fault"
	"daybook/internal/manifest"
	"daybook/internal/store"
)

const renamesAtOnce = 4

// refusals say, by target, why publications did not happen.
type refusals map[string]*checkpoint.Refusal

// commitAndPublish makes a change to the manifest together with the intent to publish, and then publishes.
func (t *tenure) commitAndPublish(ctx context.Context, publications []manifest.Publication, change func(*manifest.Manifest)) (refusals, error) {
	t.capture.Update(func(m *manifest.Manifest) {
		m.Publications = publications
		change(m)
	})
	if _, err := t.commit(ctx); err != nil {
		return nil, err
	}
	return t.publish(ctx, publications)
}

// publish carries out committed publications, and then drops the intent and what was refused.
func (t *tenure) publish(ctx context.Context, publications []manifest.Publication) (refusals, error) {
	if len(publications) == 0 {
		return nil, nil
	}
	refused, err := t.carryOut(ctx, publications)
	if err != nil {
		return nil, err
	}
	t.capture.Update(func(m *manifest.Manifest) {
		m.Publications = nil
		noteRefusedPreviews(m, publications, refused)
	})
	if len(refused) == 0 {
		return nil, nil
	}
	// While the intent stands, a stage that is gone counts as published.
	if _, err := t.commit(ctx); err != nil {
		return nil, err
	}
	return refused, t.owner.DropStages(ctx, nil)
}

// carryOut can be repeated after a crash. A receipt, which is the last of a closed day's publications, goes after
// all others and tells of those that were refused.
func (t *tenure) carryOut(ctx context.Context, publications []manifest.Publication) (refusals, error) {
	last := publications[len(publications)-1]
	if path.Dir(last.Target) != path.Dir(t.lake.ReceiptPath("")) {
		return t.publishEach(ctx, publications)
	}
	if isStaged, err := t.owner.IsStaged(ctx, last.Staged); !isStaged {
		return nil, err
	}
	refused, err := t.publishEach(ctx, publications[:len(publications)-1])
	if err != nil {
		return nil, err
	}
	if len(refused) == 0 {
		return nil, t.owner.Publish(ctx, last)
	}
	amended, err := t.amendReceipt(ctx, last, refused)
	if err != nil {
		return nil, err
	}
	if err := t.owner.Publish(ctx, amended); err != nil {
		return nil, err
	}
	return refused, t.owner.DropStage(ctx, last.Staged)
}

func (t *tenure) publishEach(ctx context.Context, publications []manifest.Publication) (refusals, error) {
	refused := refusals{}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(renamesAtOnce)
	for _, publication := range publications {
		group.Go(func() error {
			err := t.owner.Publish(ctx, publication)
			refusal, isRefused := errors.AsType[*checkpoint.Refusal](err)
			if !isRefused {
				return err
			}
			t.log.Error("folder not published", zap.Error(refusal))
			mu.Lock()
			defer mu.Unlock()
			refused[publication.Target] = refusal
			return nil
		})
	}
	return refused, group.Wait()
}

// amendReceipt stages a receipt again without the refused partitions. One that was published before keeps the entry
// that it had then.
func (t *tenure) amendReceipt(ctx context.Context, staged manifest.Publication, refused refusals) (manifest.Publication, error) {
	text, err := t.owner.ReadStaged(ctx, staged.Staged)
	if err != nil {
		return manifest.Publication{}, err
	}
	receipt, err := manifest.ParseReceipt(text)
	if err != nil {
		return manifest.Publication{}, err
	}
	published, err := t.Receipt(ctx, receipt.Day)
	if errors.Is(err, fs.ErrNotExist) {
		published = &manifest.Receipt{}
	} else if err != nil {
		return manifest.Publication{}, err
	}
	for _, name := range refused.markMissing(receipt) {
		if entry, wasPublished := published.Tables[name]; wasPublished {
			receipt.Tables[name] = entry
			delete(receipt.Missing, name)
		}
	}
	return t.stageReceipt(ctx, receipt)
}

// markMissing moves a receipt's refused partitions to those that are missing, and gives their names.
func (r refusals) markMissing(receipt *manifest.Receipt) (names []string) {
	for name, partition := range receipt.Tables {
		refusal := r[partition.Path]
		if refusal == nil {
			continue
		}
		rebuild := fault.Command("daybook rebuild", receipt.Day, name)
		remedy := "remove the cause or give the table another `as`, and run " + rebuild
		if refusal.Foreign {
			remedy = "move that away and run " + rebuild + ", or have " +
				fault.Command("daybook rebuild --replace", receipt.Day, name) + " delete it"
		}
		delete(receipt.Tables, name)
		receipt.Missing[name] = refusal.Error() + "; " + remedy
		names = append(names, name)
	}
	return names
}

// noteRefusedPreviews keeps the manifest from counting on folders of the open day that were not published.
func noteRefusedPreviews(m *manifest.Manifest, publications []manifest.Publication, refused refusals) {
	for _, publication := range publications {
		if refused[publication.Target] == nil {
			continue
		}
		folder := path.Dir(publication.Target)
		if shown, isShown := m.Shown[folder]; isShown && publication.Beside != "" {
			shown.Stale = true
			m.Shown[folder] = shown
		} else if shown, isShown := m.Shown[publication.Target]; isShown {
			shown.Refused = true
			shown.Own = publication.Replaces
			m.Shown[publication.Target] = shown
		}
	}
}

// publishDay publishes staged partitions and then their receipt.
func (t *tenure) publishDay(ctx context.Context, receipt *manifest.Receipt, publications []manifest.Publication, change func(*manifest.Manifest)) (refusals, error) {
	last, err := t.stageReceipt(ctx, receipt)
	if err != nil {
		return nil, err
	}
	return t.commitAndPublish(ctx, append(publications, last), change)
}

func (t *tenure) stageReceipt(ctx context.Context, receipt *manifest.Receipt) (manifest.Publication, error) {
	text, err := json.MarshalIndent(receipt, "", "  ")
	if err != nil {
		return manifest.Publication{}, err
	}
	publication := manifest.Publication{Staged: t.owner.NewStage(), Target: t.lake.ReceiptPath(receipt.Day)}
	return publication, t.owner.StageFile(ctx, publication.Staged, "", store.Bytes(append(text, '\n')))
}
