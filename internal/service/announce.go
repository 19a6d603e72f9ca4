package service

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"

	"daybook/internal/capture"
	"daybook/internal/manifest"
)

// announceOften runs on_close for each published day, in order, until it has succeeded.
func (t *tenure) announceOften(ctx context.Context) error {
	for pace := newPace(5 * time.Minute); ; {
		var retry <-chan time.Time
		failure, err := t.announceDue(ctx)
		if err != nil {
			return err
		}
		if note(&t.hookFailure, failure); failure != nil {
			t.log.Error("on_close will be run again", zap.Error(failure))
			retry = time.After(time.Second + pace.NextBackOff())
		} else {
			pace.Reset()
		}
		select {
		case <-ctx.Done():
			return nil
		case <-t.published:
		case <-retry:
		}
	}
}

// announceDue gives the command's failure apart from an error, which must end the tenure.
func (t *tenure) announceDue(ctx context.Context) (failure, err error) {
	t.announcing.Lock()
	defer t.announcing.Unlock()
	for t.options.OnClose != "" {
		day := ""
		t.capture.Inspect(func(m *manifest.Manifest, _ capture.Condition) {
			for _, cut := range m.Cuts {
				if day == "" && m.Published(cut) && !cut.Announced {
					day = cut.Day
				}
			}
		})
		if day == "" {
			break
		}
		if failure := t.announce(ctx, day); failure != nil {
			return fmt.Errorf("on_close failed for %s: %w", day, failure), context.Cause(ctx)
		}
		t.capture.Update(func(m *manifest.Manifest) {
			if cut := m.Cut(day); cut != nil {
				cut.Announced = true
			}
		})
		if _, err := t.commit(ctx); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (t *tenure) announce(ctx context.Context, day string) error {
	text, err := t.lake.Receipt(ctx, day)
	if err != nil {
		return err
	}
	receipt, err := manifest.ParseReceipt(text)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "/bin/sh", "-c", t.options.OnClose)
	command.Env = append(os.Environ(), "DAYBOOK_DAY="+day, "DAYBOOK_EXACT="+strconv.FormatBool(len(receipt.Faults()) == 0),
		"DAYBOOK_RECEIPT="+strings.TrimRight(t.options.Store.Root, "/")+"/"+t.lake.ReceiptPath(day))
	command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = bytes.NewReader(text), os.Stderr, os.Stderr, 5*time.Second
	return command.Run()
}
