package setup

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"daybook/internal/calendar"
	"daybook/internal/config"
)

// draft is what init has decided. Its empty settings are left to their defaults.
type draft struct {
	source config.Source
	// passwordFile is spelled for YAML already, since it may hold a variable.
	passwordFile, name, root string
	serverZone               string
	tables                   []proposal
}

func (d *draft) text() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("# Daybook's config. After a change, run `daybook check` and restart the service.\n")
	if d.name != "" {
		line("name: %s  # instances that share a lake differ in name\n", quote(d.name))
	}
	line("source:\n  url: %s", quote(d.source.URL()))
	if d.passwordFile != "" {
		line("  password_file: %s", d.passwordFile)
	}
	if tls := d.source.TLS; tls != nil && tls.CAFile != "" {
		line("  tls: {ca_file: %s}", quote(tls.CAFile))
	} else if tls != nil {
		line("  tls: true")
	}
	line("\nlake:\n  root: %s  # a local folder, or hdfs://namenode:8020/origin_data\n  format: parquet  # or text", quote(d.root))

	zone, note := zoneOf(d.serverZone)
	line("\ncalendar:\n  timezone: %s  # %s", quote(zone), note)
	if slices.ContainsFunc(d.tables, func(p proposal) bool { return p.dayColumns != nil }) {
		line("  grace: 5m  # for day_columns: a row dated 23:59:59 may be committed after midnight")
	}

	line("\n# A table takes the first entry that matches it. Its first day holds every row, under any strategy.")
	line("# The strategies are full, incremental, changed, once, changelog and skip.\ntables:")
	var databases []string
	entry := func(database, match string) string {
		if d.source.Database == "" {
			return "database: " + quote(glob(database)) + ", match: " + quote(match)
		}
		return "match: " + quote(match)
	}
	for _, p := range d.tables {
		dayColumns := ""
		if p.dayColumns != nil {
			dayColumns = ", day_columns: [" + strings.Join(p.dayColumns, ", ") + "]"
		}
		line("  - {%s, strategy: %s%s}  # %s", entry(p.table.Database, glob(p.table.Table)), p.strategy, dayColumns, strings.Map(printable, p.reason))
		databases = append(databases, p.table.Database)
	}
	if d.source.Database != "" {
		databases = []string{d.source.Database}
	}
	for _, database := range slices.Compact(databases) {
		line("  - {%s, strategy: full}  # tables that are created later", entry(database, "*"))
	}
	line("\n# kafka:\n#   brokers: [kafka1:9092]\n# elasticsearch:\n#   url: http://search1:9200")
	line("# http: 127.0.0.1:8642  # the status page and metrics; each service on a host needs its own port")
	return text.String()
}

func zoneOf(server string) (zone, note string) {
	server = strings.TrimPrefix(strings.TrimPrefix(server, "posix/"), "right/")
	if _, err := calendar.LoadZone(server); err != nil {
		return "UTC", "the server's zone is not a known one: name the zone in which your days end"
	}
	if strings.Contains(server, "/") {
		return server, "the server's"
	}
	return server, "the server's present offset; where the clocks change, name the zone, such as Europe/Berlin"
}

// quote spells any text as a value. Go's escapes are also YAML's.
func quote(text string) string { return strconv.Quote(strings.ReplaceAll(text, "${", "$${")) }

// glob matches one name. What the config would trim or refuse at either end is put in brackets.
func glob(name string) string {
	var pattern strings.Builder
	for i, r := range name {
		atEnd := i == 0 || i+len(string(r)) == len(name)
		if atEnd && (unicode.IsSpace(r) || strings.ContainsRune("“”‘’", r)) {
			pattern.WriteString("[" + string(r) + "]")
		} else {
			pattern.WriteString(config.Glob(string(r)))
		}
	}
	return pattern.String()
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
