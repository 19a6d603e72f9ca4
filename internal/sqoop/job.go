package sqoop

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"daybook/internal/fault"
	"daybook/internal/source"
)

const (
	defaultMappers = 4
	maxMappers     = 1000
	placeholder    = "$CONDITIONS"
)

// whenExists says what becomes of a target folder that is there already.
type whenExists int

const (
	refuseOld whenExists = iota
	replaceOld
	addToOld
)

// job is one import, as its arguments describe it.
type job struct {
	connection
	output
	selection
	// splitBy is as the user wrote it, or "".
	splitBy, boundaryQuery string
	mappers                int
	increment              *increment
	targetDir              string
	whenExists             whenExists
}

// outputProperties are the -D properties that would change a job's files. The others tune MapReduce.
var outputProperties = regexp.MustCompile(`^(mapred(uce)?\.output\.|mapred\.textoutputformat\.|sqoop\.bigdecimal\.)`)

func parseJob(args []string) (*job, error) {
	a, err := importFlags.parse(args)
	if err != nil {
		return nil, err
	}
	j := &job{splitBy: a.values["split-by"], boundaryQuery: trimStatement(a.values["boundary-query"]), mappers: defaultMappers}
	if j.connection, err = parseConnection(a); err != nil {
		return nil, err
	}
	if err := checkImport(a); err != nil {
		return nil, err
	}
	if a.has("num-mappers") {
		if j.mappers, err = strconv.Atoi(a.values["num-mappers"]); err != nil || j.mappers < 1 || j.mappers > maxMappers {
			return nil, fault.Setupf("--num-mappers must be a number from 1 to %d", maxMappers)
		}
	}
	if a.has("query") && j.splitBy == "" && (j.mappers > 1 || j.boundaryQuery != "") {
		return nil, fault.Setupf("a --query with several mappers or a --boundary-query needs --split-by: name a column, or use -m 1")
	}
	if j.selection, err = parseSelection(a); err != nil {
		return nil, err
	}
	if j.table != "" && j.database == "" {
		return nil, fault.Setupf("--connect names no database for --table: write %s", urlShape)
	}
	if j.increment, err = parseIncrement(a); err != nil {
		return nil, err
	}
	if j.output, err = parseOutput(a, j.tinyIntAsNumber); err != nil {
		return nil, err
	}
	j.targetDir = cmp.Or(a.values["target-dir"], cmp.Or(a.values["warehouse-dir"], ".")+"/"+j.table)
	switch {
	case a.has("delete-target-dir"):
		j.whenExists = replaceOld
	case a.has("append") || j.increment != nil && !j.increment.byClock:
		j.whenExists = addToOld
	}
	return j, nil
}

func checkImport(a arguments) error {
	for _, flag := range strings.Fields("table query target-dir warehouse-dir split-by check-column columns where") {
		if a.has(flag) && strings.TrimSpace(a.values[flag]) == "" {
			return fault.Setupf("--%s is empty: check the script's variables", flag)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(a.properties)) {
		if outputProperties.MatchString(key) {
			return fault.Setupf("-D %s is not supported: remove it, and use the flags for compression and delimiters", key)
		}
	}
	switch {
	case !a.has("table") && !a.has("query"):
		return fault.Setupf("--table or --query is required")
	case a.has("query") && !a.has("table") && !a.has("target-dir"):
		return fault.Setupf("--query needs --target-dir")
	}
	return a.exclusive(
		[2]string{"table", "query"}, [2]string{"target-dir", "warehouse-dir"}, [2]string{"append", "delete-target-dir"},
		[2]string{"incremental", "delete-target-dir"}, [2]string{"as-textfile", "as-parquetfile"},
		[2]string{"hive-drop-import-delims", "hive-delims-replacement"}, [2]string{"query", "columns"})
}

func (a arguments) exclusive(pairs ...[2]string) error {
	for _, pair := range pairs {
		if a.has(pair[0]) && a.has(pair[1]) {
			return fault.Setupf("--%s and --%s cannot be used together: remove one", pair[0], pair[1])
		}
	}
	return nil
}

// selection is the rows to import: those of a table, or of a query.
type selection struct {
	table, columns, query string
	// filters are conditions that every row meets.
	filters []string
	// idleWhere marks a --where beside a --query, which Sqoop passes over.
	idleWhere bool
}

func parseSelection(a arguments) (selection, error) {
	s := selection{table: a.values["table"], columns: "*", query: trimStatement(a.values["query"])}
	if a.has("query") {
		if s.idleWhere = a.has("where"); !strings.Contains(s.query, placeholder) {
			return s, fault.Setupf(`--query must have %s in its WHERE clause; between double quotes, write \%[1]s`, placeholder)
		}
		return s, nil
	}
	if a.has("columns") {
		names := strings.Split(strings.TrimRight(a.values["columns"], ", "), ",")
		for i, name := range names {
			names[i] = quoteName(name)
		}
		s.columns = strings.Join(names, ", ")
	}
	if a.has("where") {
		s.filters = []string{a.values["where"]}
	}
	return s, nil
}

func trimStatement(sql string) string { return strings.TrimRight(sql, "; \t\r\n") }

// quoteName takes a column's name with or without its backticks.
func quoteName(name string) string {
	name = strings.TrimSpace(name)
	if n := len(name); n > 2 && name[0] == '`' && name[n-1] == '`' {
		name = strings.ReplaceAll(name[1:n-1], "``", "`")
	}
	return source.Quote(name)
}

// where joins the filters and one more condition. Each ends its line, in case it ends in a comment.
func (s selection) where(condition string) string {
	return "((" + strings.Join(append(slices.Clone(s.filters), condition), "\n) AND (") + "\n))"
}

// rows is the query for the rows that meet a condition.
func (s selection) rows(condition string) string {
	if s.table == "" {
		return strings.ReplaceAll(s.query, placeholder, s.where(condition))
	}
	return "SELECT " + s.columns + " FROM " + source.Quote(s.table) + " WHERE " + s.where(condition)
}

// from is a FROM clause for questions about the rows. It may be followed by AND.
func (s selection) from(condition string) string {
	if s.table == "" {
		return " FROM (" + s.rows(condition) + "\n) AS t1 WHERE 1 = 1"
	}
	return " FROM " + source.Quote(s.table) + " WHERE " + s.where(condition)
}

// column spells a user's column for a condition (inner), and for use with from (outer). For a query it may be
// qualified, or an expression.
func (s selection) column(name string) (inner, outer string) {
	if s.table != "" {
		return quoteName(name), quoteName(name)
	}
	if m := qualifiedName.FindStringSubmatch(strings.TrimSpace(name)); m != nil {
		last := quoteName(m[2])
		return m[1] + last, "t1." + last
	}
	return "(" + name + ")", "(" + name + ")"
}

const namePattern = "(?:[\\pL\\d_$]+|`(?:[^`]|``)+`)"

var qualifiedName = regexp.MustCompile(`^((?:` + namePattern + `\.)*)(` + namePattern + `)$`)
