package sqoop

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"daybook/internal/fault"
)

const optionsFileFlag = "--options-file"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ExpandOptionsFiles puts the arguments of each --options-file in its place. A file may hold the command's name too.
func ExpandOptionsFiles(words []string) ([]string, error) {
	var expanded []string
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		name, joined := strings.CutPrefix(word, optionsFileFlag+"=")
		switch {
		case joined:
		case word != optionsFileFlag:
			expanded = append(expanded, word)
			continue
		case len(words) == 0:
			return nil, fault.Setupf("%s needs a file", optionsFileFlag)
		default:
			name, words = words[0], words[1:]
		}
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, fault.Setupf("%s: %w", optionsFileFlag, err)
		}
		more, err := parseOptionsFile(content)
		if err != nil {
			return nil, fault.Setupf("%s %s: %w", optionsFileFlag, name, err)
		}
		expanded = slices.Concat(expanded, more)
	}
	return expanded, nil
}

// parseOptionsFile reads one argument a line. Its errors give a line's number, never its text.
func parseOptionsFile(content []byte) ([]string, error) {
	decoded, err := decodeText(content)
	if err != nil {
		return nil, err
	}
	var words []string
	var word strings.Builder
	for i, line := range strings.Split(lineEnds.Replace(decoded), "\n") {
		// UTF-16 without a byte order mark shows as NULs.
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, fmt.Errorf("line %d is not UTF-8: save the file as plain text in UTF-8", i+1)
		}
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		line, goesOn := strings.CutSuffix(line, `\`)
		word.WriteString(line)
		text := word.String()
		if quoted := strings.IndexAny(text, `"'`) == 0; quoted && (goesOn || unquote(text) == text) {
			return nil, fmt.Errorf("line %d: a quoted argument must end, with the same quote, on its own line", i+1)
		}
		if !goesOn {
			words = append(words, unquote(text))
			word.Reset()
		}
	}
	if word.Len() > 0 {
		return nil, fmt.Errorf("the last argument ends in a backslash: remove it")
	}
	return words, nil
}
