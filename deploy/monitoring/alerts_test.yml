# For `promtool test rules`. In each case one series must fire, and the other must not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="daybook",instance="etl1:8642"}', values: 0+0x60}
      - {series: 'up{job="daybook",instance="etl2:8642"}', values: 1+0x57 0 0 0}
    alert_rule_test:
      - alertname: DaybookDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, job: "daybook", instance: "etl1:8642"}
            exp_annotations: {summary: "etl1:8642 does not answer. See journalctl -u daybook."}
  - interval: 1m
    input_series:
      - {series: 'daybook_outage{name="shop",part="source"}', values: 1+0x60}
      - {series: 'daybook_outage{name="well",part="source"}', values: 0+0x55 1+0x4}
    alert_rule_test:
      - alertname: DaybookOutage
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, name: "shop", part: "source"}
            exp_annotations: {summary: "shop: the source is failing. daybook status says why."}
  - interval: 1m
    input_series:
      - {series: 'daybook_day_overdue_seconds{name="shop"}', values: 0+60x60}
      - {series: 'daybook_day_overdue_seconds{name="well"}', values: 0+10x60}
    alert_rule_test:
      - alertname: DaybookDayOverdue
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, name: "shop"}
            exp_annotations: {summary: "shop: a day is over 30 minutes late. daybook status says what is in the way."}
  - interval: 1m
    input_series:
      - {series: 'daybook_lag_seconds{name="shop",output="kafka"}', values: 0+60x60}
      - {series: 'daybook_lag_seconds{name="shop",output="lake"}', values: 2+0x60}
    alert_rule_test:
      - alertname: DaybookLagging
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, name: "shop", output: "kafka"}
            exp_annotations: {summary: "shop: kafka is over 10 minutes behind."}
  - interval: 1m
    input_series:
      - {series: 'daybook_retention_headroom_seconds{name="shop"}', values: 5000-60x60}
      - {series: 'daybook_lag_seconds{name="shop",output="lake"}', values: 0+60x60}
      - {series: 'daybook_retention_headroom_seconds{name="well"}', values: 86400-60x60}
      - {series: 'daybook_lag_seconds{name="well",output="lake"}', values: 0+60x60}
    alert_rule_test:
      - alertname: DaybookBinlogNearPurge
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, name: "shop"}
            exp_annotations: {summary: "shop: the lag is over half of the binlog's retention. Raise the retention."}
  - interval: 1m
    input_series:
      - {series: 'daybook_checkpoint_age_seconds{name="shop"}', values: 0+60x60}
      - {series: 'daybook_transactions_total{name="shop"}', values: 0+9x60}
      - {series: 'daybook_checkpoint_age_seconds{name="idle"}', values: 0+60x60}
      - {series: 'daybook_transactions_total{name="idle"}', values: 9+0x56 10+1x3}
    alert_rule_test:
      - alertname: DaybookCheckpointStale
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, name: "shop"}
            exp_annotations: {summary: "shop: changes have had no checkpoint for 30 minutes."}
  - interval: 1m
    input_series:
      - {series: 'daybook_table_stopped{name="shop",table="shop.orders",output="lake"}', values: 1+0x60}
      - {series: 'daybook_table_stopped{name="shop",table="shop.users",output="lake"}', values: 0+0x60}
    alert_rule_test:
      - alertname: DaybookTableStopped
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: critical, name: "shop", table: "shop.orders", output: "lake"}
            exp_annotations: {summary: "shop: shop.orders is stopped for lake. daybook status says what to type."}
  - interval: 1m
    input_series:
      - {series: 'daybook_partition_exact{name="shop",table="orders"}', values: 0+0x60}
      - {series: 'daybook_partition_exact{name="shop",table="users"}', values: 1+0x60}
    alert_rule_test:
      - alertname: DaybookDayInexact
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, name: "shop", table: "orders"}
            exp_annotations: {summary: "shop: the last day of orders is inexact or missing. Its receipt says why."}
  - interval: 1m
    input_series:
      - {series: 'daybook_partition_late_rows{name="shop",table="orders"}', values: 3+0x60}
      - {series: 'daybook_partition_late_rows{name="shop",table="users"}', values: 0+0x60}
    alert_rule_test:
      - alertname: DaybookLateRows
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: info, name: "shop", table: "orders"}
            exp_annotations: {summary: "shop: rows of orders came after their day's cut. See rebuild --with-late."}
  - interval: 1m
    input_series:
      - {series: 'daybook_partition_altered_values{name="shop",table="orders"}', values: 3+0x60}
      - {series: 'daybook_partition_altered_values{name="shop",table="users"}', values: 0+0x60}
    alert_rule_test:
      - alertname: DaybookAlteredValues
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: info, name: "shop", table: "orders"}
            exp_annotations: {summary: "shop: the format could not hold some values of orders as they were."}
