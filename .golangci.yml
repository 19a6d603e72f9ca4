version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import graph. Each rule names all of this module that its packages may import.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/internal/row/**", "**/internal/gtid/**", "**/internal/calendar/**", "**/internal/fault/**", "**/internal/manifest/**", "**/internal/pqfile/**", "!$test"]
          deny: &module [{pkg: daybook/, desc: the import graph in .golangci.yml does not allow it}]
          allow: [daybook/internal/row, daybook/internal/gtid, daybook/internal/calendar, daybook/internal/fault,
                  daybook/internal/manifest, daybook/internal/pqfile]
        foundations:
          list-mode: lax
          files: ["**/internal/source/**", "**/internal/store/**", "**/internal/expr/**", "**/binlog/ddl/**", "!**/storetest/**", "!$test"]
          deny: *module
          allow: [daybook/internal/row, daybook/internal/gtid, daybook/internal/calendar, daybook/internal/fault,
                  daybook/internal/manifest, daybook/internal/pqfile]
        snapshot:
          list-mode: lax
          files: ["**/snapshot/**", "!$test"]
          deny: *module
          allow: [daybook/internal/source, daybook/internal/row, daybook/internal/gtid, daybook/internal/calendar,
                  daybook/internal/fault, daybook/internal/manifest, daybook/internal/pqfile]
        binlog:
          list-mode: lax
          files: ["**/binlog/*.go", "**/binlog/internal/**", "!$test"]
          deny: *module
          allow: [daybook/internal/source, daybook/binlog/ddl, daybook/binlog/internal, daybook/internal/row, daybook/internal/gtid,
                  daybook/internal/calendar, daybook/internal/fault, daybook/internal/manifest, daybook/internal/pqfile]
        router:
          list-mode: lax
          files: ["**/router/**", "!$test"]
          deny: *module
          allow: [daybook/internal/expr, daybook/internal/row, daybook/internal/gtid, daybook/internal/calendar,
                  daybook/internal/fault, daybook/internal/manifest, daybook/internal/pqfile]
        writers:
          list-mode: lax
          files: ["**/writers/**", "!$test"]
          deny: *module
          allow: [daybook/internal/store, daybook/writers, daybook/internal/row, daybook/internal/gtid,
                  daybook/internal/calendar, daybook/internal/fault, daybook/internal/manifest, daybook/internal/pqfile]
        checkpoint:
          list-mode: lax
          files: ["**/checkpoint/**", "!$test"]
          deny: *module
          allow: [daybook/internal/store, daybook/internal/row, daybook/internal/gtid, daybook/internal/calendar,
                  daybook/internal/fault, daybook/internal/manifest, daybook/internal/pqfile]
        state:
          list-mode: lax
          files: ["**/internal/state/**", "!$test"]
          deny: *module
          allow: [daybook/internal/store, daybook/internal/row, daybook/internal/gtid, daybook/internal/calendar,
                  daybook/internal/fault, daybook/internal/manifest, daybook/internal/pqfile]
        capture:
          list-mode: lax
          files: ["**/internal/capture/**", "!$test"]
          deny: *module
          allow: [daybook/binlog, daybook/snapshot, daybook/router, daybook/internal/state, daybook/internal/source,
                  daybook/internal/row, daybook/internal/gtid, daybook/internal/calendar, daybook/internal/fault,
                  daybook/internal/manifest, daybook/internal/pqfile]
        dayclose:
          list-mode: lax
          files: ["**/internal/dayclose/**", "!$test"]
          deny: *module
          allow: [daybook/router, daybook/writers, daybook/internal/state, daybook/internal/store, daybook/internal/row, daybook/internal/gtid,
                  daybook/internal/calendar, daybook/internal/fault, daybook/internal/manifest, daybook/internal/pqfile]
        feed:
          list-mode: lax
          files: ["**/internal/feed/**", "!$test"]
          deny: *module
          allow: [daybook/router, daybook/writers, daybook/internal/state, daybook/internal/row, daybook/internal/gtid,
                  daybook/internal/calendar, daybook/internal/fault, daybook/internal/manifest, daybook/internal/pqfile]
        commands:
          list-mode: lax
          files: ["**/internal/status/**", "**/internal/verify/**", "**/internal/hive/**", "**/internal/sqoop/**", "**/internal/systemd/**", "!$test"]
          deny:
            - {pkg: daybook/internal/service, desc: only the command line starts the service}
            - {pkg: daybook/internal/config, desc: a command takes its own Options}
        stages:
          files: ["**/internal/service/**", "!$test"]
          deny: [{pkg: daybook/internal/config, desc: a stage takes its own Options}]
        product:
          files: ["!**/test/**", "!$test"]
          deny: [{pkg: daybook/test/, desc: the product does not depend on its tests}]
        independent-checks:
          list-mode: lax
          files: ["**/test/oracle/**", "**/test/lakefs/**", "**/test/daybooktest/**", "**/test/gmall/**"]
          deny: [{pkg: daybook/, desc: what checks the product shares no code with it}]
          allow: [daybook/test/]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
