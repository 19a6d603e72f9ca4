tables:
  - {match: "*", strategy: full}
  - {match: orders, also: true, as: changed, strategy: changed}
