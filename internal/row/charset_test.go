package row

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// candidates gives queries for every byte string that could be one character of a set.
func candidates(charset string) []string {
	const (
		one  = "SELECT b AS c FROM bytes"
		two  = "SELECT CONCAT(w.b, x.b) AS c FROM bytes w, bytes x"
		four = "SELECT CONCAT(w.b, x.b, y.b, z.b) AS c FROM bytes w, bytes x, bytes y, bytes z WHERE "
		high = two + " WHERE w.n > 127"
	)
	switch charset {
	case "ucs2":
		// Servers disagree about surrogates, which no conversion puts into such a column.
		return []string{two + " WHERE w.n NOT BETWEEN 216 AND 223"}
	case "utf16":
		return []string{two, four + "w.n IN (216, 219) AND x.n IN (0, 61, 255) AND y.n BETWEEN 220 AND 223"}
	case "utf16le":
		return []string{two, four + "x.n IN (216, 219) AND w.n IN (0, 61, 255) AND z.n BETWEEN 220 AND 223"}
	case "utf32":
		return []string{four + "w.n = 0 AND x.n IN (0, 16)"}
	case "utf8mb3", "utf8mb4":
		return []string{one, high, four + "w.n = 240 AND x.n = 159 AND y.n > 127 AND z.n > 127",
			"SELECT CONCAT(x'ED', c) AS c FROM (" + high + ") pairs"}
	case "ujis", "eucjpms":
		return []string{one, high, "SELECT CONCAT(x'8F', c) AS c FROM (" + high + ") pairs"}
	case "gb18030":
		// The leads left out are inside two linear ranges, of which both ends are here.
		return []string{one, high, four + "w.n IN (129, 130, 131, 132, 143, 144, 227, 254) AND " +
			"x.n BETWEEN 48 AND 57 AND y.n > 127 AND z.n BETWEEN 48 AND 57"}
	}
	if MaxCharBytes(charset) == 1 {
		return []string{one}
	}
	return []string{one, high}
}

// testCharsets converts every code that a column accepts, alone, all in a row and by ALTER.
func (s *session) testCharsets(t *testing.T) {
	rows := make([]string, 256)
	for n := range rows {
		rows[n] = fmt.Sprintf("(%d, x'%02x')", n, n)
	}
	s.exec(t, "CREATE TABLE bytes (n INT PRIMARY KEY, b BINARY(1)); INSERT INTO bytes VALUES "+strings.Join(rows, ","))
	widths := map[string]string{}
	s.eachPair(t, "SELECT character_set_name, maxlen FROM information_schema.character_sets", func(name, width []byte) {
		widths[CharsetOf(string(name))] = string(width)
	})
	for _, name := range slices.Sorted(maps.Keys(widths)) {
		if got := fmt.Sprint(MaxCharBytes(name)); got != widths[name] {
			t.Errorf("MaxCharBytes(%s) = %s, want %s", name, got, widths[name])
		}
		if KnownCharset(name) {
			s.testCharset(t, name)
		}
	}
}

func (s *session) testCharset(t *testing.T, name string) {
	s.exec(t, "SET sql_mode = '', max_error_count = 0; DROP TABLE IF EXISTS codes;"+
		"CREATE TABLE codes (code VARBINARY(4), c VARCHAR(4) CHARSET "+name+") ENGINE = MyISAM")
	for _, query := range candidates(name) {
		s.exec(t, "INSERT INTO codes SELECT c, c FROM ("+query+") candidates")
	}
	s.exec(t, "DELETE FROM codes WHERE CHAR_LENGTH(c) <> 1 OR CAST(c AS BINARY) <> code")
	for _, step := range []string{"DO 0", "ALTER TABLE codes MODIFY c VARCHAR(4) CHARSET utf8mb4"} {
		s.exec(t, step)
		var allStored, allWanted []byte
		count, wrong := 0, 0
		s.eachPair(t, "SELECT code, CONVERT(c USING utf8mb4) FROM codes", func(code, want []byte) {
			count++
			allStored, allWanted = append(allStored, code...), append(allWanted, want...)
			if got := AppendUTF8(nil, name, code); !bytes.Equal(got, want) {
				if wrong++; wrong < 5 {
					t.Errorf("%s %X after %s: got %+q, want %+q", name, code, step, got, want)
				}
			}
		})
		if count < 128 {
			t.Errorf("%s: only %d codes were accepted", name, count)
		}
		if wrong == 0 && !bytes.Equal(AppendUTF8(nil, name, allStored), allWanted) {
			t.Errorf("%s: the codes are read otherwise in a row than alone", name)
		}
	}
}

func TestCharsetOf(t *testing.T) {
	for collation, want := range map[string]string{
		"utf8_general_ci": "utf8mb3", "utf8mb3_bin": "utf8mb3", "utf8mb4_0900_ai_ci": "utf8mb4",
		"GBK_chinese_ci": "gbk", "binary": "binary", "utf16le_bin": "utf16le",
	} {
		if got := CharsetOf(collation); got != want {
			t.Errorf("CharsetOf(%s) = %s, want %s", collation, got, want)
		}
	}
}

func FuzzAppendUTF8(f *testing.F) {
	for _, seed := range []string{"a\x81", "\x8f\xa1", "\x81\x30\x81", "\xfe\x39\xfe\x39", "\xd8\x00", "\xff\xff\xff\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		for name := range charsets {
			text := AppendUTF8(nil, name, stored)
			keepsSurrogates := IsUTF8(name) || name == "ucs2" || name == "utf32"
			if len(text) > 3*len(stored) || !keepsSurrogates && !utf8.Valid(text) {
				t.Errorf("%s %X gave %X", name, stored, text)
			}
		}
	})
}
