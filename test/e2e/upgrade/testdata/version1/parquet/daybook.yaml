mask_key: the-mask-key-of-the-version-1-lakes
lake: {keep_state_days: 36500}
tables:
  - {match: customers, exclude_columns: [passwd], mask: {phone: hash, email: redact}, outputs: [lake, kafka, elasticsearch]}
  - {match: customers, also: true, as: customers_changed, strategy: changed, deletes: mark, outputs: [lake]}
  - {match: orders, where: "status <> 'draft'", computed: {tax: "total * 0.1"}, strategy: changed, deletes: mark, outputs: [lake, kafka]}
  - {match: orders, also: true, as: orders_new, strategy: incremental, outputs: [lake]}
  - {match: orders, also: true, as: orders_dated, strategy: changed, day_columns: [created, updated], outputs: [lake]}
  - {match: orders, also: true, as: orders_log, strategy: changelog, outputs: [lake]}
  - {match: cards, mask: {number: hash}, strategy: incremental, outputs: [lake, kafka, elasticsearch]}
  - {match: cards, also: true, as: cards_all, outputs: [lake]}
  - {match: visits, outputs: [lake, kafka]}
  - {match: visits, also: true, as: visits_log, strategy: changelog, outputs: [lake]}
  - {match: regions, strategy: once, outputs: [lake]}
  - {match: "sales_*", as: sales, source_column: shard, strategy: changed, outputs: [lake, kafka, elasticsearch]}
  - {match: products, outputs: [lake, elasticsearch]}
  - {match: products, also: true, as: products_changed, strategy: changed, outputs: [lake]}
  - {match: products, also: true, as: products_log, strategy: changelog, outputs: [lake]}
  - {match: drafts, strategy: skip}
  - {match: "*", strategy: changed, outputs: [lake]}
