mask_key: the-mask-key-of-the-version-1-lakes
lake: {refresh: 1h, keep_state_days: 36500}
calendar: {close: clock}
tables:
  - {match: customers, exclude_columns: [passwd], mask: {phone: hash, email: redact}}
  - {match: customers, also: true, as: customers_changed, strategy: changed, deletes: mark}
  - {match: orders, where: "status <> 'draft'", computed: {tax: "total * 0.1"}, strategy: changed, deletes: mark}
  - {match: orders, also: true, as: orders_new, strategy: incremental}
  - {match: orders, also: true, as: orders_dated, strategy: changed, day_columns: [created, updated]}
  - {match: orders, also: true, as: orders_log, strategy: changelog}
  - {match: cards, mask: {number: hash}, strategy: incremental}
  - {match: cards, also: true, as: cards_all}
  - {match: visits}
  - {match: visits, also: true, as: visits_log, strategy: changelog}
  - {match: regions, strategy: once}
  - {match: "sales_*", as: sales, source_column: shard, strategy: changed}
  - {match: products}
  - {match: products, also: true, as: products_changed, strategy: changed}
  - {match: products, also: true, as: products_log, strategy: changelog}
  - {match: drafts, strategy: skip}
  - {match: "*", strategy: changed}
