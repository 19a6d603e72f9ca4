package capture

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"daybook/binlog"
	"daybook/binlog/ddl"
	"daybook/internal/fault"
	"daybook/internal/gtid"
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
	// steadySince is since when a replica has been seen lagging, or else level with nothing new from its source.
	// behindAt is when it was last known to be behind. Both are by Daybook's own clock.
	steadySince, behindAt time.Time
	// contradictedUpTo is the end of a transaction that shows the stamps before it which pass the cut to be forged.
	contradictedUpTo gtid.Coordinate
	// upheldCut is the last cut for which a stamp has stood against later ones, and warnedOfLate the last after which
	// a late transaction has been logged.
	upheldCut, warnedOfLate time.Time
	// placed is set once the log has told a coordinate on this server.
	placed      bool
	transaction *binlog.Transaction
	spooledMore bool
	// reads counts the reads whose goroutines have not ended.
	reads int
}

// now is the source's clock.
func (l *link) now() time.Time { return l.lastHead.Now.Add(time.Since(l.headAt)) }

// readHead refuses a server that has become a replica since it was checked, and whose log lacks what it applies.
func (l *link) readHead(ctx context.Context) (source.Head, error) {
	head, err := l.server.Head(ctx)
	if problem, found := head.Unlogged(); err == nil && found {
		return head, fault.Setupf("%s; %s, and then run `daybook reread --all`", problem.What, problem.Remedy)
	}
	return head, err
}

// noteHead takes a head that has just been read.
func (l *link) noteHead(head source.Head, at time.Time) {
	if l.steadySince.IsZero() || head.Lagging() != l.lastHead.Lagging() {
		l.steadySince = at
	}
	// A busy replica is often a moment behind, which does not count against it for long.
	if head.Lagging() && at.Sub(l.steadySince) >= settleTime {
		l.behindAt = at
	}
	l.lastHead = head
	l.headAt = at
}

// isOwn reports whether a transaction was first committed on this server.
func (l *link) isOwn(transaction *binlog.Transaction) bool {
	return transaction.ServerID == l.server.Info.ServerID
}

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

// persistUnlocked is persist for a caller that holds the lock between two transactions. It lets go of it meanwhile.
func persistUnlocked[T any](ctx context.Context, c *Capture, l *link, query func(context.Context) (T, error)) (T, error) {
	c.mu.Unlock()
	defer c.mu.Lock()
	return persist(ctx, l, query)
}

// reached reports whether the log has been applied up to a head. While the reader is cut off no head counts, since
// it may be that of a server that has been restored meanwhile.
func (c *Capture) reached(head source.Head) bool {
	return c.link != nil && c.link.placed && c.link.log.Outage() == nil && !c.m.Position.Before(head.Position.Coordinate)
}

// atHead notes the log's present end, waits until the log has been applied up to there, and then calls do
// under the lock. By then the log has shown every change that any earlier query saw.
func (c *Capture) atHead(ctx context.Context, l *link, do func(source.Head) error) error {
	head, err := persist(ctx, l, l.readHead)
	if err != nil {
		return err
	}
	at := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	l.noteHead(head, at)
	if err := c.await(ctx, func() bool { return c.link != l || c.reached(head) }); err != nil {
		return err
	}
	if c.link != l {
		return errUnlinked
	}
	c.noteReached(l, head)
	c.tapReached()
	if !c.mayLag(head) {
		c.tapCaughtUp()
	}
	return do(head)
}

var errUnlinked = errors.New("the source was reconnected")
