# Prometheus alert rules for Daybook. They expect the scrape job to be named "daybook".
groups:
  - name: daybook
    rules:
      - alert: DaybookDown
        expr: up{job="daybook"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. See journalctl -u daybook."
      - alert: DaybookOutage
        expr: daybook_outage == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }}: the {{ $labels.part }} is failing. daybook status says why."
      - alert: DaybookDayOverdue
        expr: daybook_day_overdue_seconds > 1800
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }}: a day is over 30 minutes late. daybook status says what is in the way."
      - alert: DaybookLagging
        expr: daybook_lag_seconds > 600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }}: {{ $labels.output }} is over 10 minutes behind."
      - alert: DaybookBinlogNearPurge
        expr: daybook_retention_headroom_seconds < ignoring(output) daybook_lag_seconds{output="lake"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }}: the lag is over half of the binlog's retention. Raise the retention."
      - alert: DaybookCheckpointStale
        # An idle source needs no checkpoint.
        expr: daybook_checkpoint_age_seconds > 1800 and increase(daybook_transactions_total[15m] offset 15m) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }}: changes have had no checkpoint for 30 minutes."
      - alert: DaybookTableStopped
        expr: daybook_table_stopped == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.name }}: {{ $labels.table }} is stopped for {{ $labels.output }}. daybook status says what to type."
      - alert: DaybookDayInexact
        expr: daybook_partition_exact == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }}: the last day of {{ $labels.table }} is inexact or missing. Its receipt says why."
      - alert: DaybookLateRows
        expr: daybook_partition_late_rows > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.name }}: rows of {{ $labels.table }} came after their day's cut. See rebuild --with-late."
      - alert: DaybookAlteredValues
        expr: daybook_partition_altered_values > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.name }}: the format could not hold some values of {{ $labels.table }} as they were."
