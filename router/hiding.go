package router

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"daybook/internal/manifest"
	"daybook/internal/row"
)

// treatment is what becomes of a column's values. Each lets less through than the one before it.
type treatment int

const (
	shown treatment = iota
	hashed
	redacted
	leftOut
)

// method is the config's word for a mask, or "" for what is none.
func (t treatment) method() string {
	switch t {
	case hashed:
		return "hash"
	case redacted:
		return "redact"
	}
	return ""
}

// hiding says which of a table's columns may not leave as they are.
type hiding struct {
	own manifest.Hiding
	// inherited is what the tables hide whose rows this one holds.
	inherited []manifest.Hiding
	// overrules is set where the table's own entry names it. What that entry says of a column is then final.
	overrules bool
}

// hidingOf also serves a table that is not captured.
func (r *Router) hidingOf(m *manifest.Manifest, name row.TableName) hiding {
	var h hiding
	if rule, _ := r.rulesOf(name, m.FoldsNames); rule != nil {
		h.own = rule.hiding()
		h.overrules = rule.names(name)
	}
	for _, origin := range m.OriginsOf(name) {
		h.inherit(origin.Hiding)
	}
	return h
}

func (h *hiding) inherit(other manifest.Hiding) {
	isOther := func(known manifest.Hiding) bool { return reflect.DeepEqual(known, other) }
	if !other.IsEmpty() && !isOther(h.own) && !slices.ContainsFunc(h.inherited, isOther) {
		h.inherited = append(h.inherited, other)
	}
}

func (r *Rule) hiding() manifest.Hiding {
	var hashes, redactions []string
	for _, mask := range r.Shape.Masks {
		if mask.Method == hashed.method() {
			hashes = append(hashes, mask.Column)
		} else {
			redactions = append(redactions, mask.Column)
		}
	}
	return manifest.Hiding{Only: folded(r.Shape.Columns), Excluded: folded(r.Shape.ExcludeColumns), Redacted: folded(redactions), Hashed: folded(hashes)}
}

func folded(names []string) []string {
	var lower []string
	for _, name := range names {
		lower = append(lower, strings.ToLower(name))
	}
	slices.Sort(lower)
	return lower
}

func (h *hiding) isEmpty() bool { return h.own.IsEmpty() && len(h.inherited) == 0 }

// applyingTo gives the entries' hiding that has a say in a column.
func (h *hiding) applyingTo(name string) []manifest.Hiding {
	applying := []manifest.Hiding{h.own}
	if isMentioned := hasName(h.own.Only, name) || hasName(h.own.Named(), name); h.overrules && isMentioned {
		return applying
	}
	return append(applying, h.inherited...)
}

// byName gives the treatment that exclude_columns and mask ask for.
func (h *hiding) byName(name string) treatment {
	strongest := shown
	for _, entry := range h.applyingTo(name) {
		switch {
		case hasName(entry.Excluded, name):
			return leftOut
		case hasName(entry.Redacted, name):
			strongest = redacted
		case hasName(entry.Hashed, name):
			strongest = max(strongest, hashed)
		}
	}
	return strongest
}

// isListed reports whether `columns` lets a source column through.
func (h *hiding) isListed(name string) bool {
	return !slices.ContainsFunc(h.applyingTo(name), func(entry manifest.Hiding) bool {
		return len(entry.Only) > 0 && !hasName(entry.Only, name)
	})
}

// of gives a source column's treatment.
func (h *hiding) of(name string) treatment {
	if !h.isListed(name) {
		return leftOut
	}
	return h.byName(name)
}

// ofComputed gives the treatment of a computed column, which only a mask hides.
func (h *hiding) ofComputed(name string) treatment {
	if t := h.byName(name); t != leftOut {
		return t
	}
	return shown
}

// HidingDigest differs between two configs where what they hide might. It is empty for one that hides nothing.
func (r *Router) HidingDigest() string {
	var hiders int
	var text strings.Builder
	for _, rule := range r.options.Rules {
		h := rule.hiding()
		fmt.Fprintf(&text, "%q %q %t %q\n", rule.Database, rule.Match, rule.Also, h)
		if !h.IsEmpty() {
			hiders = text.Len()
		}
	}
	if hiders == 0 {
		return ""
	}
	// The rules after the last that hides anything can take no table from it.
	return digest(text.String()[:hiders])
}

// Digest differs between two configs whose rules do.
func (r *Router) Digest() string {
	var text strings.Builder
	for _, rule := range r.options.Rules {
		rule.Line = 0
		fmt.Fprintf(&text, "%#v\n", rule)
	}
	return digest(text.String())
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
