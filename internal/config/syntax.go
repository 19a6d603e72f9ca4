package config

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	syntaxPattern = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	syntaxCauses  = []struct {
		pattern *regexp.Regexp
		// alone marks a mistake that makes its line invalid even by itself.
		alone  bool
		remedy string
	}{
		{regexp.MustCompile("^```"), false, "is a Markdown fence: remove it"},
		{regexp.MustCompile(`^\s*/[/*]`), false, "a comment starts with #"},
		{regexp.MustCompile(`^ *\t`), false, "is indented with a tab: YAML takes only spaces"},
		{regexp.MustCompile(`^[ -]*[\w"]*:?[\x{A0}\x{3000}\x{FF1A}]`), false, "has a full-width colon or an unusual space: type a plain one"},
		{regexp.MustCompile(`^[^#"']*(:|-|,|\[) +[*@%` + "`" + `]|\[\*`), true, "a value that starts with *, @, % or ` needs quotes"},
		{regexp.MustCompile(`^[^#"']*(: +\{\w+\}|[{\[].*[^"']\$?\{\w+\})`), true, "a value that holds {...} needs quotes here"},
		{regexp.MustCompile(`^[^#']*"[^"]*\\[^tnrN"\\0ux]`), true, `a backslash within double quotes starts an escape: use single quotes`},
		{regexp.MustCompile(`^[ -]*\w+:[^\s]`), false, "a key needs a space after its colon"},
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
			if !cause.pattern.MatchString(lines[i]) {
				continue
			}
			if cause.alone && yaml.Unmarshal([]byte(lines[i]), new(yaml.Node)) != nil || !cause.alone && i <= line {
				return i + 1, cause.remedy + " (the file " + text + ")"
			}
		}
	}
	return line, text + ": check the indentation and quotes here and just below"
}
