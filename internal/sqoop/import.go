package sqoop

import (
	"context"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"daybook/internal/fault"
	"daybook/internal/row"
	"daybook/internal/source"
	"daybook/snapshot"
	"daybook/writers/partition"
)

// maxConnections bounds the load and the memory of many mappers, whose parts then take turns.
const maxConnections = 16

// Import runs `sqoop import` with these arguments.
func Import(ctx context.Context, args []string, o Options) error {
	j, err := parseJob(args)
	if err != nil {
		return err
	}
	for _, flag := range j.cutFlags {
		o.Log.Warn("only the first character is used", zap.String("flag", "--"+flag))
	}
	if j.idleWhere {
		o.Log.Warn("--where has no effect on a --query")
	}
	if j.query != "" && j.mappers > 1 {
		if reason := whyOnePart(j.query, j.splitBy); reason != "" {
			o.Log.Info("the query is read in one part, since several could give other rows", zap.String("reason", reason))
			j.mappers = 1
		}
	}
	r := &run{job: j, Options: o}
	if err := r.run(ctx); err != nil || j.increment == nil {
		return classify(ctx, err)
	}
	_, err = io.WriteString(o.Results, j.increment.nextArguments())
	return err
}

// run is a job under way.
type run struct {
	*job
	Options
	server   *source.Server
	conns    []*source.Conn
	target   *target
	progress *progress

	rowCount, byteCount, altered atomic.Int64
}

func (r *run) run(ctx context.Context) (err error) {
	began := time.Now()
	if r.target, err = r.openTarget(ctx, r.Log); err != nil {
		return err
	}
	defer r.target.close(ctx)
	if r.server, err = r.connect(ctx, r.Log); err != nil {
		return err
	}
	defer r.server.Close()
	// The first part that fails ends the connections of the others.
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for range min(r.mappers, maxConnections) {
		conn, err := r.dial(reading, r.server)
		if err != nil {
			return err
		}
		r.conns = append(r.conns, conn)
	}
	conditions, err := r.plan(reading)
	if err != nil {
		return err
	}
	if len(conditions) == 0 {
		r.leave()
		r.Log.Info("No new rows detected since last import.")
		return nil
	}
	if err := r.target.begin(ctx); err != nil {
		return err
	}
	if err := r.writeParts(reading, stop, conditions); err != nil {
		return err
	}
	r.leave()
	if err := r.target.publish(ctx); err != nil {
		return fmt.Errorf("publish %s: %w", r.target.place, err)
	}
	if altered := r.altered.Load(); altered > 0 {
		r.Log.Warn("some values will not read back as they are: zero dates, invalid text, stripped delimiters, or text that spells NULL", zap.Int64("altered_values", altered))
	}
	// Scripts look for these words in Sqoop's log.
	r.Log.Info(fmt.Sprintf("Retrieved %d records.", r.rowCount.Load()), zap.Stringer("folder", r.target.place),
		zap.Int("parts", len(conditions)), zap.Int64("bytes", r.byteCount.Load()), zap.Duration("took", time.Since(began).Round(time.Millisecond)))
	return nil
}

func (r *run) leave() {
	for _, conn := range r.conns {
		conn.Leave()
	}
}

// plan opens the snapshots, and gives the condition of each part: none where an increment has no rows.
func (r *run) plan(ctx context.Context) ([]string, error) {
	conn := r.conns[0]
	now, err := ask(conn, "SELECT NOW()")
	if err != nil {
		return nil, err
	}
	if err := r.openSnapshots(ctx); err != nil {
		return nil, err
	}
	if r.increment != nil {
		condition, err := r.increment.narrow(conn, r.selection, now[0])
		if err != nil || condition == "" {
			return nil, err
		}
		r.filters = append(r.filters, condition)
	}
	return r.split(conn)
}

// openSnapshots makes the connections see one moment, where a brief lock can be had.
func (r *run) openSnapshots(ctx context.Context) error {
	for _, conn := range r.conns {
		if err := conn.Exec("SET SESSION TRANSACTION READ ONLY"); err != nil {
			return err
		}
	}
	var tables []row.TableName
	if len(r.conns) > 1 || r.increment != nil {
		var err error
		if tables, err = r.probe(); err != nil {
			return err
		}
	}
	if len(r.conns) > 1 {
		const apart = "the parts are read as at moments a little apart; -m 1 reads one moment"
		if len(tables) == 0 {
			r.Log.Warn(apart, zap.String("reason", "the result names no table to lock"))
		} else if release, err := r.server.HoldWriters(ctx, tables); err != nil {
			r.Log.Warn(apart, zap.NamedError("reason", err))
		} else {
			defer release()
		}
	}
	for _, conn := range r.conns {
		if err := conn.Exec("START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
			return err
		}
	}
	return nil
}

// probe learns the tables behind the result, and that conditions narrow the whole query.
func (r *run) probe() (tables []row.TableName, err error) {
	err = snapshot.Select{
		SQL: r.rows(never),
		Begin: func(result snapshot.Result) error {
			tables = result.Tables
			return nil
		},
		Write: func(*row.Batch) error {
			return fault.Setupf("the query gives rows even where %s is false, so every part or increment would repeat them: "+
				"put brackets round an OR, give each SELECT of a UNION its own %[1]s, or use -m 1 without --incremental", placeholder)
		},
	}.Run(r.conns[0])
	return tables, err
}

func (r *run) writeParts(ctx context.Context, stop context.CancelCauseFunc, conditions []string) error {
	if r.Terminal != nil {
		r.progress = newProgress(r.Terminal, estimateRows(r.conns[0], r.rows(always)))
		defer r.progress.close()
	}
	var taken atomic.Int64
	var workers errgroup.Group
	for _, conn := range r.conns {
		workers.Go(func() error {
			for part := taken.Add(1) - 1; part < int64(len(conditions)); part = taken.Add(1) - 1 {
				if err := r.writePart(ctx, conn, part, conditions[part]); err != nil {
					stop(err)
					return context.Cause(ctx)
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

func (r *run) writePart(ctx context.Context, conn *source.Conn, part int64, condition string) error {
	options := partition.Options{
		Format: r.format, Prefix: "part-m-", FirstPart: part, FileBytes: math.MaxInt64,
		Put: func(name string, content *io.SectionReader) error { return r.target.put(ctx, name, content) },
	}
	var writer *partition.Writer
	err := snapshot.Select{
		SQL: r.rows(condition), PrintedDecimals: !r.parquet,
		Begin: func(result snapshot.Result) error {
			columns, err := r.name(result.Columns)
			writer = partition.NewWriter(options, columns)
			return err
		},
		Write: func(b *row.Batch) error {
			r.progress.add(b.Len())
			return writer.Write(b)
		},
	}.Run(conn)
	if writer != nil {
		defer writer.Abort()
	}
	if err != nil {
		return err
	}
	summary, err := writer.Close()
	r.rowCount.Add(summary.Rows)
	r.byteCount.Add(summary.Bytes)
	r.altered.Add(summary.Altered)
	return err
}
