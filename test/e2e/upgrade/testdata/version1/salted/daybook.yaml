lake: {format: text, text: {special_characters: space}}
calendar: {timezone: UTC}
tables:
  - {match: cards, exclude_columns: [number], as: holders_new, strategy: incremental}
  - {match: cards, also: true, as: holders}
