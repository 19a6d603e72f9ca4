package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"
)

// maxBytes bounds the text of an expression. Below it, the cost of an expression grows with its length.
const maxBytes = 1 << 20

var (
	// The parser runs the content of these comments whatever version they name.
	executableComment = regexp.MustCompile(`/\*[TM]?!`)
	errorPlace        = regexp.MustCompile(`(?s)near ".*"`)
)

func parse(text string) (syntax ast.ExprNode, err error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the expression has %d bytes, and the limit is 1 MiB: keep its result in a generated column of the table", len(text))
	}
	if executableComment.MatchString(text) {
		return nil, errors.New("a /*! comment is not supported: write its content without the comment")
	}
	defer func() {
		// The parser panics on a number of more than 81 digits.
		if recover() != nil {
			syntax, err = nil, errors.New("the expression cannot be parsed: check that no number has more than 65 digits")
		}
	}()
	statements, _, err := parser.New().Parse("DO "+text, "utf8mb4", literalCollation)
	if err != nil {
		detail := err.Error()
		if place := errorPlace.FindString(detail); place == `near ""` {
			detail = "it ends too soon"
		} else if place != "" {
			detail = "check it " + place
		}
		return nil, fmt.Errorf("not a MySQL expression: %s", detail)
	}
	if do, ok := statements[0].(*ast.DoStmt); ok && len(statements) == 1 && len(do.Exprs) == 1 {
		return do.Exprs[0], nil
	}
	return nil, errors.New("more than one expression is given: write one, or join conditions with AND")
}

// spell gives a part of an expression as SQL, for messages.
func spell(syntax ast.Node) string {
	const flags = format.RestoreStringSingleQuotes | format.RestoreKeyWordUppercase | format.RestoreStringWithoutCharset |
		format.RestoreSpacesAroundBinaryOperation
	var text strings.Builder
	_ = syntax.Restore(format.NewRestoreCtx(flags, &text)) // a part is enough for a message
	return text.String()
}
