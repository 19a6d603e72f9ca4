package router

import (
	"encoding/hex"

	"daybook/internal/row"
)

// These methods serve a comparison with another tool's files, which hold in clear what the route hides.

// HidesAny reports whether the route leaves out rows, or masks or leaves out a column, even one that is gone.
func (r *Route) HidesAny() bool { return !r.hiding.isEmpty() || r.shape.Where != "" }

// IsComputed reports whether a stored column holds the values of an expression.
func IsComputed(column row.Column) bool { return provenanceOf(&column).computed }

// StoredMask gives the method by which a stored column is masked, or "". mayShow is false where the route hides
// more of the column than that.
func (r *Route) StoredMask(column *row.Column) (method string, mayShow bool) {
	stored := provenanceOf(column)
	wanted := shown
	if stored.computed {
		wanted = r.hiding.ofComputed(column.Name)
	} else if stored.id != 0 {
		wanted = r.hiding.of(column.Name)
	}
	return stored.mask.method(), wanted <= stored.mask
}

// AppendMasked appends what a mask makes of a value, which is given as row.AppendText spells it.
func (r *Route) AppendMasked(dst []byte, method string, value []byte) []byte {
	if method != hashed.method() {
		return append(dst, redactedText...)
	}
	m := newMasker(r.options.MaskKey)
	m.text = value
	return hex.AppendEncode(dst, m.digest())
}
