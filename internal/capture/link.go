package capture

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"daybook/binlog"
	"daybook/binlog/ddl"
	"daybook/internal/source"
	"daybook/snapshot"
)

// link is all that belongs to the following of one server.
type link struct {
	server    *source.Server
	log       *binlog.Reader
	decoder   *binlog.Decoder
	parser    *ddl.Parser
	tables    *snapshot.Reader
	retention time.Duration
	// listed has the server's estimates of its tables' rows.
	listed []source.Listed
	// queryOutage is why a query is being retried.
	queryOutage atomic.Pointer[error]

	// The capture's lock guards the rest.
	lastHead source.Head
	headAt   time.Time
	// placed is set once the log has told a coordinate on this server.
	placed      bool
	transaction *binlog.Transaction
	spooledMore bool
	// reads counts the reads whose goroutines have not ended.
	reads int
}

// now is the source's clock.
func (l *link) now() time.Time { return l.lastHead.Now.Add(time.Since(l.headAt)) }

func (l *link) outage() error {
	if err := l.queryOutage.Load(); err != nil {
		return *err
	}
	return l.log.Outage()
}

// persist repeats a query for as long as the source is out of reach.
func persist[T any](ctx context.Context, l *link, query func(context.Context) (T, error)) (T, error) {
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 100*time.Millisecond, 5*time.Second
	return backoff.Retry(ctx, func() (T, error) {
		result, err := query(ctx)
		if err != nil && source.Transient(err) && !errors.Is(err, source.ErrOtherServer) {
			l.queryOutage.Store(&err)
			return result, err
		}
		l.queryOutage.Store(nil)
		return result, backoff.Permanent(err)
	}, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(0))
}

func (c *Capture) reached(head source.Head) bool {
	return c.link != nil && c.link.placed && !c.m.Position.Before(head.Position.Coordinate)
}

// atHead notes the log's present end, waits until the log has been applied up to there, and then calls do
// under the lock. By then the log has shown every change that any earlier query saw.
func (c *Capture) atHead(ctx context.Context, l *link, do func(source.Head) error) error {
	head, err := persist(ctx, l, l.server.Head)
	if err != nil {
		return err
	}
	at := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	l.lastHead, l.headAt = head, at
	if err := c.await(ctx, func() bool { return c.link != l || c.reached(head) }); err != nil {
		return err
	}
	if c.link != l {
		return errUnlinked
	}
	if !head.Lagging && head.Now.After(c.m.LogTime) {
		c.m.LogTime = head.Now
	}
	if c.tapReached(); !head.Lagging {
		c.tapCaughtUp()
	}
	return do(head)
}

var errUnlinked = errors.New("the source was reconnected")
