package row

import (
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
}

var charsets = map[string]charset{
	"utf8mb4":  {4, copyBytes},
	"utf8mb3":  {3, copyBytes},
	"ascii":    {1, copyBytes},
	"ucs2":     {2, decodeUCS2},
	"utf16":    {4, decodeUTF16(0)},
	"utf16le":  {4, decodeUTF16(1)},
	"utf32":    {4, decodeUTF32},
	"latin1":   {1, singleByte(charmap.Windows1252, "81-81=81 8D-8D=8D 8F-90=8F 9D-9D=9D")},
	"latin2":   {1, singleByte(charmap.ISO8859_2, "")},
	"latin5":   {1, singleByte(charmap.ISO8859_9, "")},
	"latin7":   {1, singleByte(charmap.ISO8859_13, "")},
	"greek":    {1, singleByte(charmap.ISO8859_7, "")},
	"hebrew":   {1, singleByte(charmap.ISO8859_8, "")},
	"tis620":   {1, singleByte(charmap.Windows874, "")},
	"cp1250":   {1, singleByte(charmap.Windows1250, "")},
	"cp1251":   {1, singleByte(charmap.Windows1251, "")},
	"cp1256":   {1, singleByte(charmap.Windows1256, "")},
	"cp1257":   {1, singleByte(charmap.Windows1257, "")},
	"cp850":    {1, singleByte(charmap.CodePage850, "")},
	"cp852":    {1, singleByte(charmap.CodePage852, "")},
	"cp866":    {1, singleByte(charmap.CodePage866, "")},
	"koi8r":    {1, singleByte(charmap.KOI8R, "")},
	"koi8u":    {1, singleByte(charmap.KOI8U, "")},
	"macroman": {1, singleByte(charmap.Macintosh, "")},
	"gbk":      {2, multiByte(simplifiedchinese.GBK, doubleByteWidth, "")},
	"gb2312":   {2, multiByte(simplifiedchinese.GBK, doubleByteWidth, "")},
	"gb18030":  {4, multiByte(simplifiedchinese.GB18030, gb18030Width, "")},
	"big5":     {2, multiByte(traditionalchinese.Big5, doubleByteWidth, "")},
	"euckr":    {2, multiByte(korean.EUCKR, doubleByteWidth, "")},
	"sjis":     {2, multiByte(japanese.ShiftJIS, shiftJISWidth, "")},
	"cp932":    {2, multiByte(japanese.ShiftJIS, shiftJISWidth, "")},
	"ujis":     {3, multiByte(japanese.EUCJP, eucJPWidth, "")},
	"eucjpms":  {3, multiByte(japanese.EUCJP, eucJPWidth, "")},
}

// KnownCharset reports whether AppendUTF8 converts text in a character set exactly as the server does.
func KnownCharset(name string) bool {
	_, known := charsets[name]
	return known
}

// IsUTF8 reports whether the stored bytes of a character set are UTF-8 as they are.
func IsUTF8(charset string) bool {
	return charset == "utf8mb4" || charset == "utf8mb3" || charset == "ascii"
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
