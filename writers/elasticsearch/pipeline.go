package elasticsearch

import "context"

// add puts an action in the bulk that is being filled, and sends that in the background once it is full.
func (w *Writer) add(ctx context.Context, a action, id []byte, version int64, document []byte) error {
	w.filling.add(a, id, version, document)
	if len(w.filling.body) < maxBulkBytes && len(w.filling.actions) < w.limiter.Burst() {
		return nil
	}
	return w.launch(ctx)
}

func (w *Writer) launch(ctx context.Context) error {
	if err := w.wait(); err != nil || len(w.filling.actions) == 0 {
		return err
	}
	if err := w.limiter.WaitN(ctx, len(w.filling.actions)); err != nil {
		return err
	}
	b, landed := w.filling, make(chan error, 1)
	w.filling, w.flying, w.landed = w.flying, b, landed
	w.filling.reset()
	ctx, w.cancel = context.WithCancel(ctx)
	go func() { landed <- w.client.deliver(ctx, b, b.actions, b.judge) }()
	return nil
}

func (w *Writer) wait() error {
	if w.landed == nil {
		return nil
	}
	err := <-w.landed
	w.cancel()
	w.landed = nil
	return err
}

// flush returns once all actions so far have taken effect.
func (w *Writer) flush(ctx context.Context) error {
	if err := w.launch(ctx); err != nil {
		return err
	}
	return w.wait()
}

// stop drops what has not been sent. A bulk that was cancelled may still be read by net/http, so it is not reused.
func (w *Writer) stop() {
	if w.landed != nil {
		w.cancel()
		_ = w.wait()
	}
	w.filling, w.flying = new(bulk), new(bulk)
}
