package snapshot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"daybook/internal/row"
	"daybook/internal/source"
)

// pager spells ranges of a table's key in SQL, so that the server reads each from the key's index.
type pager struct {
	index string
	// parts are the leading parts of the index, as far as the server pages by them reliably. They need not be
	// unique. With none, the table is one range.
	parts []keyPart
}

type keyPart struct {
	column             *row.Column
	descending, prefix bool
}

func newPager(table *row.Table, indexParts []source.IndexPart) (*pager, error) {
	key := table.Key()
	var found *pager
	for len(indexParts) > 0 {
		length := 1
		for length < len(indexParts) && indexParts[length].Index == indexParts[0].Index {
			length++
		}
		index := indexParts[:length]
		indexParts = indexParts[length:]
		if !slices.EqualFunc(index, key, func(part source.IndexPart, position int) bool {
			return part.Unique && strings.EqualFold(part.Column, table.Columns[position].Name)
		}) {
			continue
		}
		p := &pager{index: index[0].Index}
		for i, part := range index {
			column := &table.Columns[key[i]]
			if !pageable(&column.Type, part) {
				break
			}
			p.parts = append(p.parts, keyPart{column, part.Descending, part.Prefix})
			if part.Prefix {
				break // the index's order by later parts is not that of the whole values
			}
		}
		if found == nil || len(p.parts) > len(found.parts) {
			found = p
		}
	}
	if found == nil {
		return nil, fmt.Errorf("%w: its key is gone", ErrTableChanged)
	}
	return found, nil
}

// pageable reports whether a range of the index is sure to hold every row that the same comparison accepts.
func pageable(t *row.Type, part source.IndexPart) bool {
	switch {
	case part.Unusable, part.Hash:
		return false
	case t.Kind == row.Float, t.Kind == row.Double:
		return t.Length == 0 // FLOAT(M,D) would round a boundary on its way into the index
	case t.Kind == row.Binary:
		return strings.HasSuffix(t.Name, "binary") || strings.HasSuffix(t.Name, "blob")
	case t.Name == "char" && strings.Contains(t.Collation, "_nopad"):
		return false // MariaDB indexes such values with their padding, and compares them without
	case t.Kind == row.Text && part.Prefix:
		// Where "ß" equals "ss", equal values have unequal prefixes.
		return strings.HasSuffix(t.Collation, "_bin") || strings.HasSuffix(t.Collation, "_general_ci") ||
			t.Collation == "latin1_swedish_ci"
	}
	return true
}

// numbered marks the types whose index is in the order of their numbers, while text compares by their labels.
func (p *keyPart) numbered() bool {
	return p.column.Type.Kind == row.Enum || p.column.Type.Kind == row.Set
}

func (p *keyPart) expression() string {
	if p.numbered() {
		return "CAST(" + source.Quote(p.column.Name) + " AS UNSIGNED)"
	}
	return source.Quote(p.column.Name)
}

func (p *pager) expressions() []string {
	var list []string
	for i := range p.parts {
		list = append(list, p.parts[i].expression())
	}
	return list
}

// searches gives the clauses that select all rows after a boundary, as one stretch of the index each, the nearest
// first. Asked for them together, the server would often scan the index from its start.
func (p *pager) searches(after boundary) []string {
	if after == nil {
		return []string{p.hint() + p.order(0)}
	}
	var list []string
	for i, test := range slices.Backward(p.alternatives(after, ">", ">")) {
		list = append(list, p.hint()+" WHERE "+test+p.order(i))
	}
	return list
}

// order keeps ranges even; no row depends on it. Its first few parts are fixed by the search.
func (p *pager) order(fixed int) string {
	var list []string
	for i, part := range p.parts {
		name := source.Quote(part.column.Name)
		switch {
		case part.prefix:
			return "" // the server would sort all the rest of the table, so the index's own order has to do
		case i < fixed:
		case part.descending:
			list = append(list, name+" DESC")
		default:
			list = append(list, name)
		}
	}
	return " ORDER BY " + strings.Join(list, ", ")
}

func (p *pager) hint() string { return " FORCE INDEX (" + source.Quote(p.index) + ")" }

// between selects the rows after one boundary and up to another. A nil boundary is an end of the table.
func (p *pager) between(after, through boundary) string {
	if len(p.parts) == 0 {
		return ""
	}
	tests := []string{"TRUE"}
	if after != nil {
		tests = append(tests, strings.Join(p.alternatives(after, ">", ">"), " OR "))
	}
	if through != nil {
		tests = append(tests, strings.Join(p.alternatives(through, "<", "<="), " OR "))
	}
	return p.hint() + " WHERE (" + strings.Join(tests, ") AND (") + ")"
}

// alternatives spells a comparison of rows part by part, because the server finds no range for (a, b) > (1, 2).
func (p *pager) alternatives(b boundary, operator, lastOperator string) []string {
	var list []string
	equal := ""
	for i := range p.parts {
		if i == len(p.parts)-1 {
			operator = lastOperator
		}
		list = append(list, equal+p.parts[i].compare(operator, b[i]))
		equal += p.parts[i].compare("=", b[i]) + " AND "
	}
	return list
}

var reversed = strings.NewReplacer("<", ">", ">", "<")

// mostListed bounds the list that stands for a range of an ENUM or a SET.
const mostListed = 4096

func (p *keyPart) compare(operator string, v value) string {
	if p.descending {
		operator = reversed.Replace(operator)
	}
	t := &p.column.Type
	if !p.numbered() {
		return p.expression() + " " + operator + " " + literal(t, v)
	}
	n, highest := uint64(v.Int), uint64(len(t.Labels))
	if t.Kind == row.Set {
		highest = 1<<len(t.Labels) - 1
	}
	if highest > mostListed || n > highest {
		return fmt.Sprintf("%s %s %d", p.expression(), operator, n)
	}
	// The server uses the index of such a column only for equality. A row with a label that is newer than this
	// list was written after the read began, so the log has it.
	var numbers []string
	for i := range highest + 1 {
		if i < n && operator[0] == '<' || i > n && operator[0] == '>' || i == n && strings.HasSuffix(operator, "=") {
			numbers = append(numbers, strconv.FormatUint(i, 10))
		}
	}
	if len(numbers) == 0 {
		return "FALSE"
	}
	return source.Quote(p.column.Name) + " IN (" + strings.Join(numbers, ", ") + ")"
}
