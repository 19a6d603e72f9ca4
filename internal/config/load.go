package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"daybook/internal/fault"
)

const (
	maxFileBytes  = 4 << 20
	shownProblems = 50
)

// Load reads a config file. Its error is a fault.Setup that lists every problem, and never holds a secret.
func Load(path string) (*Config, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Setupf("read the config: %w: name it with -c, or write one with `daybook init URL`", err)
	}
	if err != nil {
		return nil, fault.Setupf("read the config: %w", err)
	}
	return Parse(text, path)
}

// Parse is Load for text that is, or will be, the content of the file at path.
func Parse(text, path string) (*Config, error) {
	file, err := filepath.Abs(path)
	if err != nil {
		return nil, fault.Setupf("find the config's folder: %w", err)
	}
	r := &reader{folder: filepath.Dir(file)}
	config := &Config{File: file}
	if root := r.document(text); root != nil {
		value{reader: r, node: root, line: root.Line}.config(config)
	}
	if len(r.problems) > 0 {
		return nil, fault.With(fault.Setup, r.report(path))
	}
	return config, nil
}

// readText reads a small file. UTF-16 and a byte order mark are decoded; other bytes stay as they are.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than 4 MB: check that it is the right file", path)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	return text, err
}

type problem struct {
	line int
	text string
}

// reader gathers the problems of one file.
type reader struct {
	folder   string
	problems []problem
	// visited counts nodes, which aliases can multiply far beyond the file's size.
	visited int
}

func (r *reader) add(line int, text string) { r.problems = append(r.problems, problem{line, text}) }

func (r *reader) report(path string) error {
	slices.SortStableFunc(r.problems, func(a, b problem) int { return a.line - b.line })
	problems := slices.Compact(r.problems)
	var lines []string
	for _, p := range problems[:min(len(problems), shownProblems)] {
		if p.line > 0 {
			p.text = fmt.Sprintf("line %d: %s", p.line, p.text)
		}
		lines = append(lines, path+": "+p.text)
	}
	if more := len(problems) - shownProblems; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more problems", more))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// document gives the file's one YAML document, or nil after noting why there is none.
func (r *reader) document(text string) *yaml.Node {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	if i := slices.IndexFunc(lines, unreadable); i >= 0 {
		r.add(i+1, "holds a control character or bytes that are not UTF-8: save the file as plain text in UTF-8")
		return nil
	}
	if json.Valid([]byte(text)) {
		text = jsonString.ReplaceAllStringFunc(text, respell)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if root == nil {
				r.add(0, "is empty: it needs at least source.url")
			}
			return root
		case err != nil:
			r.add(explainSyntax(err, lines))
			return nil
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case root != nil:
			r.add(document.Line, "a second YAML document starts here: remove the ---")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// respell writes a JSON string without \/ and surrogate pairs, which the YAML parser does not know.
func respell(quoted string) string {
	var text string
	_ = json.Unmarshal([]byte(quoted), &text)
	return strconv.Quote(text)
}

func unreadable(line string) bool {
	return !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' })
}
