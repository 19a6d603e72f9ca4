package status

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"daybook/internal/manifest"
)

// emit gives one series of a metric.
type emit func(value float64, labels ...string)

type metric struct {
	desc    *prometheus.Desc
	kind    prometheus.ValueType
	collect func(*Monitor, *view, emit)
}

func gauge(name, help string, collect func(*Monitor, *view, emit), labels ...string) metric {
	return metric{prometheus.NewDesc("daybook_"+name, help, labels, nil), prometheus.GaugeValue, collect}
}

func counter(name, help string, collect func(*Monitor, *view, emit), labels ...string) metric {
	return metric{prometheus.NewDesc("daybook_"+name, help, labels, nil), prometheus.CounterValue, collect}
}

// The names are a promise to users. A value that is not known has no series, rather than a zero.
var metrics = []metric{
	gauge("build_info", "1, with the build's version.", func(m *Monitor, _ *view, emit emit) { emit(1, m.Version) }, "version"),
	gauge("phase", "1 for the phase that the process is in.", func(_ *Monitor, v *view, emit emit) {
		for _, phase := range []string{Standby, Connecting, FirstRead, CatchingUp, Streaming} {
			emit(oneIf(v.Phase == phase), phase)
		}
	}, "phase"),
	gauge("outage", "1 while a part is out of reach or failing, and is being retried.", func(_ *Monitor, v *view, emit emit) {
		for _, part := range slices.AppendSeq([]string{AboutSource, AboutLake, AboutService}, maps.Keys(v.Outputs)) {
			emit(oneIf(slices.ContainsFunc(v.Problems, func(p Problem) bool { return p.Outage && p.About == part })), part)
		}
	}, "part"),
	gauge("problems", "Problems that `daybook status` lists.", func(_ *Monitor, v *view, emit emit) { emit(float64(len(v.Problems))) }),
	gauge("lag_seconds", "How far an output is behind the source.", func(_ *Monitor, v *view, emit emit) {
		if v.hasPosition() {
			emit(v.LagSeconds, AboutLake)
		}
		for name, output := range v.Outputs {
			emit(output.LagSeconds, name)
		}
	}, "output"),
	gauge("retention_headroom_seconds", "Time until the source may purge binlog that is still needed.", func(_ *Monitor, v *view, emit emit) {
		if v.RetentionSeconds > 0 {
			emit(v.RetentionSeconds - v.LagSeconds)
		}
	}),
	gauge("checkpoint_age_seconds", "Time since the last checkpoint.", func(_ *Monitor, v *view, emit emit) {
		if !v.CheckpointTime.IsZero() {
			emit(v.now.Sub(v.CheckpointTime).Seconds())
		}
	}),
	counter("transactions_total", "Transactions taken from the binlog.", func(_ *Monitor, v *view, emit emit) { emit(float64(v.Transactions)) }),
	counter("rows_total", "Rows taken from the binlog, or by reading tables.", func(_ *Monitor, v *view, emit emit) {
		emit(float64(v.ChangedRows), "binlog")
		emit(float64(v.ReadRows), "read")
	}, "from"),
	counter("events_total", "Events sent to a live output.", func(_ *Monitor, v *view, emit emit) {
		for name, output := range v.Outputs {
			emit(float64(output.Events), name)
		}
	}, "output"),
	gauge("tables", "Captured tables in each state.", func(_ *Monitor, v *view, emit emit) {
		for _, state := range []string{TableReading, TableFollowing, TableRereading, TableStopped} {
			emit(float64(v.count(state)), state)
		}
	}, "state"),
	gauge("table_stopped", "1 where a table, or its feed to an output, is stopped.", func(_ *Monitor, v *view, emit emit) {
		for name, table := range v.Tables {
			emit(oneIf(table.State == TableStopped), name, AboutLake)
		}
		for name, output := range v.Outputs {
			for table := range output.Stopped {
				emit(1, table, name)
			}
		}
	}, "table", "output"),
	gauge("table_read_ratio", "How much of a table has been read, by the server's estimate; 1 when no read is due.", func(_ *Monitor, v *view, emit emit) {
		for name, table := range v.Tables {
			emit(table.readRatio(), name)
		}
	}, "table"),
	gauge("last_closed_day_timestamp_seconds", "The start of the last closed day.", func(m *Monitor, v *view, emit emit) {
		if day, err := m.Calendar().Parse(v.LastClosedDay); err == nil {
			emit(float64(m.Calendar().Start(day).Unix()))
		}
	}),
	gauge("day_overdue_seconds", "Time since the cut of the oldest day that is due and not published.", func(m *Monitor, v *view, emit emit) {
		if day := m.nextDay(v); day != "" {
			emit(max(0, v.now.Sub(m.Calendar().Cut(day)).Seconds()))
		}
	}),
	gauge("partition_exact", "Of the last closed day: 1 for an exact partition, 0 for an inexact or missing one.", func(_ *Monitor, v *view, emit emit) {
		if receipt := v.newest(); receipt != nil {
			for name, partition := range receipt.Tables {
				emit(oneIf(partition.Exact), name)
			}
			for name := range receipt.Missing {
				emit(0, name)
			}
		}
	}, "table"),
	ofPartitions("partition_rows", "rows", func(p *manifest.Partition) int64 { return p.Rows }),
	ofPartitions("partition_late_rows", "rows that came too late for their own day", func(p *manifest.Partition) int64 { return p.LateRows }),
	ofPartitions("partition_altered_values", "values that the format could not hold as they were", func(p *manifest.Partition) int64 { return p.AlteredValues }),
}

func ofPartitions(name, help string, figure func(*manifest.Partition) int64) metric {
	return gauge(name, "Of the last closed day: "+help+".", func(_ *Monitor, v *view, emit emit) {
		if receipt := v.newest(); receipt != nil {
			for name, partition := range receipt.Tables {
				emit(float64(figure(&partition)), name)
			}
		}
	}, "table")
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

type collector struct{ monitor *Monitor }

func (collector) Describe(to chan<- *prometheus.Desc) {
	for _, metric := range metrics {
		to <- metric.desc
	}
}

func (c collector) Collect(to chan<- prometheus.Metric) {
	v := c.monitor.view()
	for _, metric := range metrics {
		metric.collect(c.monitor, v, func(value float64, labels ...string) {
			series, err := prometheus.NewConstMetric(metric.desc, metric.kind, value, labels...)
			if err != nil {
				series = prometheus.NewInvalidMetric(metric.desc, err)
			}
			to <- series
		})
	}
}
