package router

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"daybook/internal/expr"
	"daybook/internal/row"
)

// Stored columns that are not a source column's own values have IDs apart from those, so that values stored
// under one config are never read as those of another.
const (
	keyHashID    = 1 << 20
	sourceID     = keyHashID + 1
	hashedIDs    = 2 << 20
	redactedIDs  = 3 << 20
	computedIDs  = 1 << 32
	keyHashName  = "_daybook_key"
	redactedText = "***"
)

// Plan turns the rows of one definition of a table into the rows that are stored. It never changes.
type Plan struct {
	// Schema has the published columns in order. Those that are stored but not published are Invisible.
	Schema *row.Schema
	// Inputs are the positions of the source columns that are needed.
	Inputs []int
	// Concealed has the IDs of the source columns that the config leaves out or masks by name.
	Concealed []int
	// KeyInClear is set where the key's values may be stored.
	KeyInClear bool
	// Derivation differs between two plans where values that are derived from the same row might.
	Derivation string

	route     *Route
	table     *row.Table
	sourceKey []int
	keySecret []byte
	filter    *expr.Expression
	makers    []maker
}

// maker says how one stored column is made: from a source column, or from an expression, a constant or the
// key; and then perhaps masked.
type maker struct {
	source     int
	expression *expr.Expression
	constant   []byte
	keyHash    bool
	mask       string
	unmasked   *row.Type
}

// Plan fits the route to a definition. salt keys the hash of a left-out key where there is no mask key.
// concealed are the IDs that earlier plans under this fingerprint concealed. Until there are some, the
// columns that a rule for this one table conceals must be there.
func (r *Route) Plan(table *row.Table, salt []byte, concealed []int) (*Plan, error) {
	p, misfits := r.fit(table, salt, concealed)
	if len(misfits) > 0 {
		return nil, misfits[0]
	}
	return p, nil
}

// Misfits gives every reason why the route does not fit a definition from the catalogue, whose columns it numbers.
func (r *Route) Misfits(table *row.Table) []error {
	for i := range table.Columns {
		table.Columns[i].ID = i + 1
	}
	_, misfits := r.fit(table, nil, nil)
	for i, err := range misfits {
		misfits[i] = fmt.Errorf("%s: %w", table.Name, err)
	}
	return misfits
}

func (r *Route) fit(table *row.Table, salt []byte, concealed []int) (*Plan, []error) {
	p := &Plan{Schema: &row.Schema{}, route: r, table: table, sourceKey: table.Key(), keySecret: r.options.MaskKey}
	if len(p.keySecret) == 0 {
		p.keySecret = salt
	}
	misfits := slices.Concat(p.conceal(concealed), p.addPublished())
	for _, name := range r.dayColumns {
		misfits = append(misfits, p.addDayColumn(name))
	}
	p.addKey()
	misfits = append(misfits, p.addFilter(), p.checkNames())
	slices.Sort(p.Inputs)
	p.Inputs = slices.Compact(p.Inputs)
	for _, input := range p.Inputs {
		if column := &table.Columns[input]; column.Zoned {
			misfits = append(misfits, fmt.Errorf("the virtual column %q depends on the session's time zone, so the binlog and a read disagree on it; "+
				"leave it out with exclude_columns, and add its expression under `computed` if you need it", column.Name))
		}
	}
	return p, slices.DeleteFunc(misfits, func(err error) bool { return err == nil })
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (s *Shape) maskOf(name string) string {
	for _, mask := range s.Masks {
		if strings.EqualFold(mask.Column, name) {
			return mask.Method
		}
	}
	return ""
}

func (s *Shape) computed(name string) int {
	return slices.IndexFunc(s.Computed, func(c Computed) bool { return strings.EqualFold(c.Name, name) })
}

// conceal makes sure that neither a misspelt name nor a renamed column lets a secret through.
func (p *Plan) conceal(earlier []int) (misfits []error) {
	shape := &p.route.shape
	names := slices.Clone(shape.ExcludeColumns)
	for _, mask := range shape.Masks {
		names = append(names, mask.Column)
	}
	for _, name := range names {
		if len(earlier) == 0 && p.route.named && row.Find(p.table.Columns, name) < 0 && shape.computed(name) < 0 {
			misfits = append(misfits, p.lacks(name, "exclude_columns or mask"))
		}
	}
	for _, column := range p.table.Columns {
		switch {
		case hasName(names, column.Name):
			p.Concealed = append(p.Concealed, column.ID)
		case slices.Contains(earlier, column.ID) && (len(shape.Columns) == 0 || hasName(shape.Columns, column.Name)):
			misfits = append(misfits, fmt.Errorf("a column that the config leaves out or masks was, or may have been, renamed to %q; "+
				"in the config, replace or remove the old name", column.Name))
		}
	}
	return misfits
}

func (p *Plan) lacks(name, key string) error {
	names := make([]string, len(p.table.Columns))
	for i, column := range p.table.Columns {
		names[i] = column.Name
	}
	return fmt.Errorf("the table has no column %q, which the config names under %s; correct the config (its columns are %s)",
		name, key, strings.Join(names, ", "))
}

func (p *Plan) addPublished() (misfits []error) {
	shape := &p.route.shape
	names := slices.Clone(shape.Columns)
	for _, column := range p.table.Columns {
		if len(shape.Columns) == 0 && !column.Invisible && !hasName(shape.ExcludeColumns, column.Name) {
			names = append(names, column.Name)
		}
	}
	for _, computed := range shape.Computed {
		if !hasName(names, computed.Name) {
			names = append(names, computed.Name)
		}
	}
	for _, name := range names {
		misfits = append(misfits, p.addNamed(name))
	}
	if len(names) == 0 {
		return []error{errors.New("the config leaves out every column; keep one, or give the table `strategy: skip`")}
	}
	if shape.SourceColumn != "" {
		column := row.Column{ID: sourceID, Name: shape.SourceColumn, Type: row.StringType, Comment: "The source table"}
		p.add(column, maker{constant: []byte(p.table.Name.String())})
	}
	return misfits
}

func (p *Plan) addNamed(name string) error {
	shape := &p.route.shape
	var column row.Column
	var how maker
	if i := shape.computed(name); i >= 0 {
		text := shape.Computed[i].Expression
		expression, err := expr.Compile(text, p.table.Columns, expr.Options{Zone: p.route.options.Zone})
		if err != nil {
			return fmt.Errorf("computed column %s: %w", name, err)
		}
		id := computedIDs + int(crc32.ChecksumIEEE([]byte(strings.ToLower(name))))
		column, how.expression = row.Column{ID: id, Name: name, Type: expression.Type, Nullable: true}, expression
		p.derivesFrom(expression.Inputs, true)
	} else if how.source = row.Find(p.table.Columns, name); how.source >= 0 {
		column = p.table.Columns[how.source]
		column.Invisible = false
		p.Inputs = append(p.Inputs, how.source)
	} else {
		return p.lacks(name, "columns")
	}
	if how.mask = shape.maskOf(name); how.mask != "" {
		how.unmasked = new(column.Type)
		column.Type, column.Fill = row.StringType, nil
		column.ID += map[string]int{"hash": hashedIDs, "redact": redactedIDs}[how.mask]
		if how.expression == nil {
			p.derivesFrom([]int{how.source}, false)
		}
	}
	p.add(column, how)
	return nil
}

func (p *Plan) add(column row.Column, how maker) int {
	p.Schema.Columns, p.makers = append(p.Schema.Columns, column), append(p.makers, how)
	return len(p.makers) - 1
}

// store gives the place of a source column's own values, which it adds as unpublished where they are absent.
func (p *Plan) store(source int) int {
	column := p.table.Columns[source]
	if i := slices.IndexFunc(p.Schema.Columns, func(c row.Column) bool { return c.ID == column.ID }); i >= 0 {
		return i
	}
	column.Invisible = true
	p.Inputs = append(p.Inputs, source)
	return p.add(column, maker{source: source})
}

// derivesFrom notes the source columns from which a stored value, or the choice of rows, is worked out.
func (p *Plan) derivesFrom(sources []int, compares bool) {
	for _, source := range sources {
		column := &p.table.Columns[source]
		t := &column.Type
		p.Derivation += fmt.Sprintf("%d %s %d %t %s;", column.ID, t.Kind, t.Scale, t.HeldAsInt(), t.Charset)
		if compares {
			p.Derivation += fmt.Sprintf("%s %t %q %t;", t.Collation, t.Unsigned, t.Labels, t.IsDated() && column.Nullable)
		}
	}
	p.Inputs = append(p.Inputs, sources...)
}

func (p *Plan) addDayColumn(name string) error {
	i := row.Find(p.Schema.Columns, name)
	if i < 0 {
		source := row.Find(p.table.Columns, name)
		switch {
		case p.route.shape.computed(name) >= 0:
			return nil // its expression is the misfit
		case source < 0:
			return p.lacks(name, "day_columns")
		}
		i = p.store(source)
	}
	if !p.Schema.Columns[i].Type.IsDated() {
		return fmt.Errorf("day column %q is masked, or is not a DATE, DATETIME or TIMESTAMP; name another, or one that is `computed` from it", name)
	}
	return nil
}

func (p *Plan) addKey() {
	shape := &p.route.shape
	p.KeyInClear = !slices.ContainsFunc(p.sourceKey, func(source int) bool {
		column := &p.table.Columns[source]
		return slices.Contains(p.Concealed, column.ID) || len(shape.Columns) > 0 && !hasName(shape.Columns, column.Name)
	})
	if !p.KeyInClear {
		p.derivesFrom(p.sourceKey, false)
		column := row.Column{ID: keyHashID, Name: keyHashName, Type: row.BytesType, Invisible: true}
		p.Schema.Key = []int{p.add(column, maker{keyHash: true})}
		return
	}
	for _, source := range p.sourceKey {
		p.Schema.Key = append(p.Schema.Key, p.store(source))
	}
}

func (p *Plan) addFilter() (err error) {
	if p.route.shape.Where == "" {
		return nil
	}
	if p.filter, err = expr.CompileCondition(p.route.shape.Where, p.table.Columns, expr.Options{Zone: p.route.options.Zone}); err != nil {
		return fmt.Errorf("where: %w", err)
	}
	p.derivesFrom(p.filter.Inputs, true)
	return nil
}

// The columns that an output may add after the table's.
var (
	DeletedColumn    = row.Column{Name: "_deleted", Type: row.BooleanType}
	ChangelogColumns = []row.Column{
		{Name: "_op", Type: row.StringType},
		{Name: "_seq", Type: row.BigIntType},
		{Name: "_commit_time", Type: row.TimestampType},
		{Name: "_gtid", Type: row.StringType, Nullable: true},
	}
)

// AddedColumns are the columns that the output's partitions have after the table's.
func (o *Output) AddedColumns() []row.Column {
	switch {
	case o.Strategy == Changelog:
		return ChangelogColumns
	case o.MarkDeletes:
		return []row.Column{DeletedColumn}
	}
	return nil
}

func (p *Plan) checkNames() error {
	for _, output := range p.route.Outputs {
		columns := slices.Concat(p.Schema.Columns, output.AddedColumns())
		for i, column := range columns {
			if row.Find(columns, column.Name) != i {
				return fmt.Errorf("two columns would be named %q; leave the table's own out with exclude_columns, or rename the added one", column.Name)
			}
		}
	}
	return nil
}
