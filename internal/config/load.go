package config

import (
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

func unreadable(line string) bool {
	return !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' })
}

var (
	syntaxPattern = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	syntaxCauses  = []struct {
		pattern *regexp.Regexp
		remedy  string
	}{
		{regexp.MustCompile(`^ *\t`), "is indented with a tab: YAML takes only spaces"},
		{regexp.MustCompile(`^[ -]*[\w"]*[\x{A0}\x{3000}\x{FF1A}]`), "has a full-width colon or an unusual space: type a plain one"},
		{regexp.MustCompile(`^[^#"']*(:|-|,|\[) +[*@%` + "`" + `]|\[\*`), "a value that starts with *, @, % or ` needs quotes"},
		{regexp.MustCompile(`^[^#"']*(: +\{\w+\}|[{\[].*[^"']\$?\{\w+\})`), "a value that holds {...} needs quotes here"},
		{regexp.MustCompile(`^[^#']*"[^"]*\\[^tnrN"\\0ux]`), `a backslash within double quotes starts an escape: use single quotes`},
		{regexp.MustCompile(`^[ -]*\w+:[^\s]`), "a key needs a space after its colon"},
	}
)

// explainSyntax finds the likely cause of a YAML error. The parser often blames the start of the enclosing block,
// so the cause is looked for from there on. No text of the file is repeated: it may be a password.
func explainSyntax(err error, lines []string) (line int, text string) {
	text = "is not valid YAML"
	if m := syntaxPattern.FindStringSubmatch(err.Error()); m != nil {
		line, _ = strconv.Atoi(m[1])
		if !strings.Contains(m[2], "anchor '") {
			text += ": " + m[2]
		}
	}
	for i := max(line-2, 0); i < len(lines); i++ {
		for _, cause := range syntaxCauses {
			if cause.pattern.MatchString(lines[i]) {
				return i + 1, cause.remedy + " (the file " + text + ")"
			}
		}
	}
	return line, text + ": check the indentation and quotes here and just below"
}
