package config

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

// literal gives a scalar's text as written, whatever type YAML would give it. It is false for a null or a problem.
func (v value) literal() (string, bool) {
	switch n := v.node; {
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str", n.Anchor != "" && v.isNull():
		v.problem("a value that starts with ! or & needs quotes")
	case v.isNull():
	case n.Kind == yaml.ScalarNode:
		return n.Value, true
	case n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[1].Tag == "!!null" &&
		n.Style&yaml.FlowStyle != 0 && slices.Contains(nameHolders, strings.ToLower(n.Content[0].Value)):
		return "{" + n.Content[0].Value + "}", true // an unquoted {table}
	default:
		v.problem("must be a single value; one that starts with { or [ or holds a colon needs quotes")
	}
	return "", false
}

var variablePattern = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?`)

// rawText is literal with each ${NAME} replaced, once, from the environment.
func (v value) rawText() (string, bool) {
	text, ok := v.literal()
	text = variablePattern.ReplaceAllStringFunc(text, func(reference string) string {
		switch reference {
		case "$${":
			return "${"
		case "${":
			v.problem("a variable is written ${NAME}; write $${ for a literal ${")
			ok = false
			return ""
		}
		name := reference[2 : len(reference)-1]
		content, set := os.LookupEnv(name)
		if !set && name == credentialsVariable {
			return v.folder
		}
		if !set {
			v.problem("the environment variable %s is not set", name)
			ok = false
		}
		return content
	})
	return text, ok
}

// word is rawText without the space around it. It must not be empty.
func (v value) word() (string, bool) {
	text, ok := v.rawText()
	text = strings.TrimSpace(text)
	switch {
	case !ok:
	case text == "":
		v.problem("is empty: give it a value or remove the key")
	case strings.IndexAny(text, "“”‘’") == 0:
		v.problem(`starts with a curly quote: type a straight one (")`)
	default:
		return text, true
	}
	return "", false
}

// refuse notes what the value should be. It repeats only a plain word, and nothing from the environment.
func (v value) refuse(want string) {
	if shown := quoteIfPlain(v.node.Value); shown != "" {
		want += ", not" + shown
	}
	v.problem("must be %s", want)
}

func (v value) text(to *string) {
	if text, ok := v.word(); ok {
		*to = text
	}
}

// words reads a list, or one value with commas between the items.
func (v value) words(to *[]string) {
	known := len(v.problems)
	for _, item := range v.items() {
		text, ok := item.word()
		if ok && v.node.Kind == yaml.SequenceNode {
			*to = append(*to, text)
			continue
		}
		for part := range strings.SplitSeq(text, ",") {
			if part = strings.TrimSpace(part); part != "" {
				*to = append(*to, part)
			}
		}
	}
	if len(*to) == 0 && !v.isNull() && len(v.problems) == known {
		v.problem("is an empty list: add to it or remove the key")
	}
}

func (v value) path(to *string) {
	if text, ok := v.word(); ok {
		*to = v.absolute(text)
	}
}

func (v value) absolute(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		v.problem("~ is not expanded: write the whole path, or ${HOME}")
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(v.folder, path)
}

func oneOf[T ~string](choices ...T) func(value, *T) {
	return func(v value, to *T) {
		text, ok := v.word()
		if !ok {
			return
		}
		names := make([]string, len(choices))
		for i, choice := range choices {
			if names[i] = string(choice); foldWord(text) == foldWord(names[i]) {
				*to = choice
				return
			}
		}
		v.refuse("one of " + strings.Join(names, ", "))
	}
}

// either reads a choice of two words as whether it is the second.
func either(usual, other string) func(value, *bool) {
	return func(v value, to *bool) {
		var choice string
		oneOf(usual, other)(v, &choice)
		*to = choice == other
	}
}

var booleans = map[string]bool{
	"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false,
}

func (v value) boolean(to *bool) {
	text, ok := v.word()
	if truth, known := booleans[strings.ToLower(text)]; known {
		*to = truth
	} else if ok {
		v.refuse("true or false")
	}
}

func between[T int | uint32](least, most T) func(value, *T) {
	return func(v value, to *T) {
		text, ok := v.word()
		if !ok {
			return
		}
		n, err := strconv.ParseInt(strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), ".0"), 10, 64)
		if err != nil || n < int64(least) || n > int64(most) {
			v.refuse("a whole number from " + strconv.FormatInt(int64(least), 10) + " to " + strconv.FormatInt(int64(most), 10))
			return
		}
		*to = T(n)
	}
}

var (
	rate        = between(0, math.MaxInt32)
	daysPattern = regexp.MustCompile(`^(\d{1,4})d$`)
)

func atLeast(least time.Duration) func(value, *time.Duration) {
	return func(v value, to *time.Duration) {
		text, ok := v.word()
		if !ok {
			return
		}
		text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
		if m := daysPattern.FindStringSubmatch(text); m != nil {
			days, _ := strconv.Atoi(m[1])
			text = strconv.Itoa(24*days) + "h"
		}
		switch d, err := time.ParseDuration(text); {
		case err != nil:
			v.refuse("a length of time with its unit, such as 30s, 5m or 24h")
		case d < least:
			v.refuse("at least " + least.String())
		default:
			*to = d
		}
	}
}

func (v value) timeOfDay(to *time.Duration) {
	text, ok := v.word()
	if !ok {
		return
	}
	for _, layout := range []string{"15:04:05", "15:04"} {
		if t, err := time.Parse(layout, text); err == nil && t.Nanosecond() == 0 {
			*to = t.Sub(t.Truncate(24 * time.Hour))
			return
		}
	}
	v.refuse("a time of day from 00:00:00 to 23:59:59")
}

func (v value) memory(to *int64) {
	const least = 16 << 20
	text, ok := v.word()
	if !ok {
		return
	}
	// The parser would drop a decimal comma, and so read 1,5GB as 15GB.
	size, err := humanize.ParseBytes(text)
	if err != nil || size < least || size > math.MaxInt64 || strings.Contains(text, ",") {
		v.refuse("a size of at least 16MiB, such as 256MiB or 1.5GiB")
		return
	}
	*to = int64(size)
}

// modeWith reads permissions in octal, which must leave the owner these.
func modeWith(owner fs.FileMode) func(value, *fs.FileMode) {
	return func(v value, to *fs.FileMode) {
		text, ok := v.word()
		if !ok {
			return
		}
		mode, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 9)
		if err != nil || fs.FileMode(mode)&owner != owner {
			v.refuse("permissions in octal, up to 0777, that include 0" + strconv.FormatUint(uint64(owner), 8))
			return
		}
		*to = fs.FileMode(mode)
	}
}

var (
	holderPattern = regexp.MustCompile(`\{[^{}]*\}`)
	nameHolders   = []string{"database", "table"}
)

// template reads text that may hold these placeholders, and puts them in lower case.
func template(holders ...string) func(value, *string) {
	return func(v value, to *string) {
		text, ok := v.word()
		if !ok {
			return
		}
		valid := "{" + strings.Join(holders, "}, {") + "}"
		*to = holderPattern.ReplaceAllStringFunc(text, func(holder string) string {
			name := strings.ToLower(strings.Trim(holder, "{ }"))
			if !slices.Contains(holders, name) {
				v.problem("unknown placeholder%s: the valid ones are %s", quoteIfPlain(name), valid)
			}
			return "{" + name + "}"
		})
		if strings.ContainsAny(withoutHolders(text), "{}") {
			v.problem("has a stray brace: the valid placeholders are %s", valid)
		}
	}
}

func withoutHolders(template string) string { return holderPattern.ReplaceAllString(template, "x") }
