package fault

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
)

// Command spells a command for a message: between backticks, and fit to be pasted into a shell. The start is
// fixed text, such as "daybook reread". Each operand may be any text, and is never taken for a flag.
func Command(start string, operands ...string) string {
	words := []string{start}
	if slices.ContainsFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "-") }) {
		words = append(words, "--")
	}
	for _, operand := range operands {
		words = append(words, ShellWord(operand))
	}
	return "`" + strings.Join(words, " ") + "`"
}

// ShellWord spells any text as one word of a POSIX shell, such as the value of a flag.
func ShellWord(text string) string {
	if !strings.ContainsFunc(text, isLostInCopying) {
		return shellescape.Quote(text)
	}
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c == '\\' || isLostInCopying(rune(c)) {
			fmt.Fprintf(&escaped, `\0%03o`, c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return `"$(printf %b ` + shellescape.Quote(escaped.String()) + `)"`
}

// isLostInCopying holds for what quotes alone do not get from a message to a shell. A backtick would seem to end the
// command, and a terminal acts on a tab or another control character instead of showing it.
func isLostInCopying(c rune) bool { return c == '`' || c <= unicode.MaxASCII && unicode.IsControl(c) }
