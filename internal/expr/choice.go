package expr

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"
)

// unify converts the possible results of a choice, in place, to one type, and gives that.
func (b *builder) unify(results []*node) shape {
	var shared shape
	var kinds []kind
	for _, n := range results {
		if n.kind == nullKind {
			continue
		}
		if n.kind == opaqueKind || !n.quirk.printsPlainly() && n.quirk != mixedScale {
			return b.misfit(n, integer(1), "").shape
		}
		if kinds == nil {
			shared = n.shape
		}
		if n.quirk == mixedScale || n.scale != shared.scale || n.kind.isDate() && n.kind != shared.kind {
			shared.quirk = mixedScale
		}
		shared.kind, shared.whole, shared.scale = max(shared.kind, n.kind), max(shared.whole, n.whole), max(shared.scale, n.scale)
		shared.unsigned, shared.instant, shared.hidden = shared.unsigned && n.unsigned, shared.instant && n.instant, shared.hidden || n.hidden
		kinds = append(kinds, n.kind)
	}
	needsSign := func(n *node) bool { return n.unsigned && n.whole == intDigits && !shared.unsigned }
	switch {
	case kinds == nil:
	case slices.Contains(kinds, textKind):
		asNumber := plain
		for _, n := range results {
			if n.kind.isTemporal() {
				asNumber = dated
			} else if n.kind == textKind {
				asNumber = max(asNumber, n.quirk)
			}
		}
		shared = b.mix(results)
		shared.quirk = asNumber
	case shared.kind == doubleKind:
		replace(results, toDouble)
		return shape{kind: doubleKind}
	case shared.kind == decimalKind, shared.kind == intKind && slices.ContainsFunc(results, needsSign):
		if slices.ContainsFunc(results, func(n *node) bool { return n.hidden && n.scale < shared.scale }) {
			b.refuse("a quotient shows fewer digits than another result, so MySQL rounds it only sometimes: CAST it AS DECIMAL(M,D)")
		}
		replace(results, toDecimal)
		shared.kind = decimalKind
	case slices.ContainsFunc(kinds, func(k kind) bool { return k != shared.kind && (!k.isDate() || !shared.kind.isDate()) }):
		b.refuse("the results are of different types: CAST them to one")
	}
	return shared
}

// choose gives the result of the first condition that holds, or else the last result.
func (b *builder) choose(conditions, results []*node) *node {
	return &node{shape: b.unify(results), sources: results, eval: func() *value {
		for i, condition := range conditions {
			if x := condition.eval(); x != nil && x.int != 0 {
				return results[i].eval()
			}
		}
		return results[len(conditions)].eval()
	}}
}

func (b *builder) caseWhen(s *ast.CaseExpr) *node {
	var conditions, results []*node
	for _, when := range s.WhenClauses {
		conditions, results = append(conditions, b.build(when.Expr)), append(results, b.build(when.Result))
	}
	if results = append(results, null()); s.ElseClause != nil {
		results[len(conditions)] = b.build(s.ElseClause)
	}
	if s.Value == nil {
		for i, condition := range conditions {
			conditions[i] = b.truth(condition)
		}
		return b.choose(conditions, results)
	}
	nodes := append([]*node{b.build(s.Value)}, conditions...)
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.kind.isTemporal() }) {
		return b.refuse("this form of CASE compares dates and times as text: write CASE WHEN a = b")
	}
	// Unlike =, CASE never turns a constant into the type of a column.
	replace(nodes, func(n *node) *node { return n.as(n.shape) })
	order := b.comparable(nodes)
	return &node{shape: b.unify(results), sources: results, eval: func() *value {
		if x := nodes[0].eval(); x != nil {
			for i, n := range nodes[1:] {
				if y := n.eval(); y != nil && order(x, y) == 0 {
					return results[i].eval()
				}
			}
		}
		return results[len(conditions)].eval()
	}}
}

func (b *builder) coalesce(results []*node) *node {
	return &node{shape: b.unify(results), sources: results, eval: func() *value {
		for _, n := range results {
			if x := n.eval(); x != nil {
				return x
			}
		}
		return nil
	}}
}

// nullIf gives text for a date or a time, as MySQL does.
func (b *builder) nullIf(args []*node) *node {
	result := b.once(args[0])
	equal := b.compare(opcode.EQ, result, args[1])
	if result.kind.isTemporal() {
		result = b.text(result)
		result.quirk = dated
	}
	if result.kind == textKind && args[1].kind == textKind {
		b.mixIntoFirst([]*node{result, args[1]})
	}
	return b.choose([]*node{equal}, []*node{null(), result})
}

// extreme makes GREATEST where sign is 1, and LEAST where it is -1.
func (b *builder) extreme(args []*node, sign int) *node {
	if slices.ContainsFunc(args, func(n *node) bool { return !n.kind.isNumber() }) &&
		slices.ContainsFunc(args, func(n *node) bool { return !n.kind.isDate() }) {
		return b.refuse("only numbers, or only dates, are supported here: use CASE")
	}
	shared := b.unify(args)
	if shared.hidden {
		b.refuse("MySQL's versions differ on how many digits of a quotient count here: ROUND it")
	}
	if b.refusal != nil {
		return null()
	}
	result := args[0].as(shared)
	for _, n := range args[1:] {
		order := orderOf(&shared)
		result = binary(shared, result, n, func(_, x, y *value) *value {
			if order(y, x) == sign {
				return y
			}
			return x
		})
	}
	return result
}
