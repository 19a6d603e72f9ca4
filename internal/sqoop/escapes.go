package sqoop

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var letterEscapes = map[string]string{
	`\b`: "\b", `\n`: "\n", `\r`: "\r", `\t`: "\t", `\"`: `"`, `\'`: `'`, `\\`: `\`,
}

// parseCharacter reads the argument of a delimiter flag. Of several plain characters Sqoop takes the first, and
// then cut is set.
func parseCharacter(text string) (character string, cut bool, err error) {
	if escaped, found := letterEscapes[text]; found {
		return escaped, false, nil
	}
	if digits, found := strings.CutPrefix(text, `\0`); found {
		digits, base := "0"+digits, 8
		if len(digits) > 2 && (digits[1] == 'x' || digits[1] == 'X') {
			digits, base = digits[2:], 16
		}
		if code, err := strconv.ParseUint(digits, base, 16); err == nil && utf8.ValidRune(rune(code)) {
			return string(rune(code)), false, nil
		}
	}
	first, size := utf8.DecodeRuneInString(text)
	if first == utf8.RuneError || first == '\\' && len(text) > 1 {
		return "", false, errors.New(`write one character, or one of \b \n \r \t \" \' \\ \0, octal as in \001, or hex as in \0x01`)
	}
	return text[:size], size < len(text), nil
}

var javaEscape = regexp.MustCompile(`(?:\\u+[0-9a-fA-F]{4})+|\\(?:[0-3][0-7]{0,2}|[4-7][0-7]?|(?s:.)|$)`)

// parseJavaString reads an argument that Sqoop pastes into Java source, where '\\N' is how to write \N.
func parseJavaString(text string) (plain string, err error) {
	plain = javaEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if escaped, found := letterEscapes[escape]; found {
			return escaped
		}
		if code, notOctal := strconv.ParseUint(escape[1:], 8, 8); notOctal == nil {
			return string(rune(code))
		}
		switch {
		case escape == `\f`:
			return "\f"
		case len(escape) > len(`\uXXX`):
			var units []uint16
			for _, digits := range strings.Split(escape, `\`)[1:] {
				unit, _ := strconv.ParseUint(strings.TrimLeft(digits, "u"), 16, 16)
				units = append(units, uint16(unit))
			}
			return string(utf16.Decode(units))
		}
		err = errors.New(`a backslash starts an escape here, as in Java: for \N write '\\N'`)
		return ""
	})
	return plain, err
}
