package setup

import (
	"regexp"
	"strings"

	"daybook/internal/row"
)

// These match a name in the form that snakeCase gives.
var (
	passwordName = regexp.MustCompile(`pass_?(word|wd|phrase|code)|pwd|密码|密碼|口令|psw(d|_|$)|(^|_)pw(hash|salt|_|$)`)
	// passName is narrow, since a pass may also be a ticket or a grade.
	passName = regexp.MustCompile(`(^|(^|_)(user|usr|login|admin|account|member|db|ftp|smtp|mail|email|pay|hashed|encrypted)_?)pass$` +
		`|(^|_)pass_?(hash|salt|digest|md5|sha)`)
	// factName matches a column that tells something about a password, and holds no part of it.
	factName = regexp.MustCompile(`^(is|has|needs?|must|force|requires?|allow)_` +
		`|_(at|on|by|time|date|timestamp|days|age|lifetime|changed|updated|modified|expired|expires|expiry|expiration|required|enabled|` +
		`count|attempts|length|strength|policy|type|format|method|algo|algorithm|version|status|flag|id)$`)
	// pinName is how the name of a number must end for the number to be the password.
	pinName = regexp.MustCompile(`(password|passwd|passcode|pwd|密码|密碼|口令)$`)

	wordStart  = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	nonLetters = regexp.MustCompile(`\PL+`)
)

// isPassword reports whether a column is named like a password or its hash, and could hold one. Where that is unclear, it is true:
// a column that is left out can be put back, but one that has landed cannot be taken back.
func isPassword(column *row.Column) bool {
	name := snakeCase(column.Name)
	if factName.MatchString(name) {
		return false
	}
	switch column.Type.Kind {
	case row.Text, row.Binary, row.JSON:
		return passwordName.MatchString(name) || passName.MatchString(name)
	case row.Int, row.Decimal:
		return pinName.MatchString(name)
	default:
		return false
	}
}

// snakeCase turns userPassword2 and "User Password" into user_password.
func snakeCase(name string) string {
	name = wordStart.ReplaceAllString(name, "${1}_${2}")
	name = nonLetters.ReplaceAllString(name, "_")
	return strings.ToLower(strings.Trim(name, "_"))
}
