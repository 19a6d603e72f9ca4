package row

import (
	"encoding/binary"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// decoder appends stored text as UTF-8.
type decoder func(dst, stored []byte) []byte

type charset struct {
	maxBytes int
	decode   decoder
	encode   encoder // nil for UTF-8
}

var charsets = map[string]charset{
	"utf8mb4":  {4, copyBytes, nil},
	"utf8mb3":  {3, copyBytes, nil},
	"ascii":    singleByte.charset(charmap.ISO8859_1, asciiCorrections...),
	"ucs2":     {2, decodeUCS2, encodeUTF16(binary.BigEndian)},
	"utf16":    {4, decodeUTF16(0), encodeUTF16(binary.BigEndian)},
	"utf16le":  {4, decodeUTF16(1), encodeUTF16(binary.LittleEndian)},
	"utf32":    {4, decodeUTF32, encodeUTF32},
	"latin1":   singleByte.charset(charmap.Windows1252, latin1Corrections...),
	"latin2":   singleByte.charset(charmap.ISO8859_2, controlCorrections...),
	"latin5":   singleByte.charset(charmap.ISO8859_9),
	"latin7":   singleByte.charset(charmap.ISO8859_13, controlCorrections...),
	"greek":    singleByte.charset(charmap.ISO8859_7, greekCorrections...),
	"hebrew":   singleByte.charset(charmap.ISO8859_8, hebrewCorrections...),
	"tis620":   singleByte.charset(charmap.Windows874, tis620Corrections...),
	"cp1250":   singleByte.charset(charmap.Windows1250),
	"cp1251":   singleByte.charset(charmap.Windows1251),
	"cp1256":   singleByte.charset(charmap.Windows1256, cp1256Corrections...),
	"cp1257":   singleByte.charset(charmap.Windows1257),
	"cp850":    singleByte.charset(charmap.CodePage850),
	"cp852":    singleByte.charset(charmap.CodePage852),
	"cp866":    singleByte.charset(charmap.CodePage866, cp866Corrections...),
	"koi8r":    singleByte.charset(charmap.KOI8R),
	"koi8u":    singleByte.charset(charmap.KOI8U, koi8uCorrections...),
	"macroman": singleByte.charset(charmap.Macintosh),
	"dec8":     singleByte.charset(charmap.ISO8859_1, dec8Corrections...),
	"gbk":      doubleByte.charset(simplifiedchinese.GBK, gbkCorrections...),
	"gb2312":   doubleByte.charset(simplifiedchinese.GBK, gb2312Corrections...),
	"gb18030":  gb18030.charset(simplifiedchinese.GB18030, gb18030Corrections...),
	"big5":     doubleByte.charset(traditionalchinese.Big5, big5Corrections...),
	"euckr":    doubleByte.charset(korean.EUCKR),
	"sjis":     withWideBackslash(shiftJIS.charset(japanese.ShiftJIS, sjisCorrections...)),
	"cp932":    shiftJIS.charset(japanese.ShiftJIS, cp932Corrections...),
	"ujis":     eucJP.charset(japanese.EUCJP, ujisCorrections...),
	"eucjpms":  eucJP.charset(japanese.EUCJP, eucjpmsCorrections...),
}

// KnownCharset reports whether AppendUTF8 converts text in a character set exactly as the server does.
func KnownCharset(name string) bool {
	_, known := charsets[name]
	return known
}

// IsUTF8 reports whether the stored bytes of a character set are UTF-8 as they are. That is not so
// of ascii, in which MySQL 5.7 and MariaDB store any byte.
func IsUTF8(charset string) bool {
	return charset == "utf8mb4" || charset == "utf8mb3"
}

// AppendUTF8 appends what the server's CONVERT(stored USING utf8mb4) gives, which is "?" for a code that stands
// for no character. Text in a character set that is not known is appended as it is.
func AppendUTF8(dst []byte, charset string, stored []byte) []byte {
	if !IsUTF8(charset) {
		if c, known := charsets[charset]; known {
			return c.decode(dst, stored)
		}
	}
	return append(dst, stored...)
}

// CharsetOf gives the character set of a collation. Three-byte UTF-8 is always spelled "utf8mb3".
func CharsetOf(collation string) string {
	name, _, _ := strings.Cut(strings.ToLower(collation), "_")
	if name == "utf8" {
		return "utf8mb3"
	}
	return name
}

// MaxCharBytes is the most bytes that one character takes. The character sets that are not known all take one.
func MaxCharBytes(charset string) int { return max(1, charsets[charset].maxBytes) }
