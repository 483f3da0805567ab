package yamlfile

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

// decodeText returns the input as UTF-8 without byte order marks.
func decodeText(input Input) (string, Problems) {
	whole := &document{file: &File{name: input.Name}}
	if len(input.Data) > MaxSize {
		return "", Problems{whole.errorf(1, "Input is too large", "The limit is %d MiB for one input. Split it into several.", MaxSize>>20)}
	}
	data := input.Data
	if wide := wideEncoding(data); wide != nil {
		data, _ = wide.NewDecoder().Bytes(data) // It replaces what it cannot decode, and does not fail.
		if i := bytes.IndexRune(data, utf8.RuneError); i >= 0 {
			return "", Problems{whole.errorf(lineAt(data, i), "Unreadable text", "The input starts as UTF-16 or UTF-32, and is damaged here. Save it as UTF-8.")}
		}
	}
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 || r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			return "", Problems{whole.errorf(lineAt(data, i), "Unreadable text",
				"The byte 0x%02X is not UTF-8 text. Remove it, or save the file as UTF-8.", data[i])}
		}
		i += size
	}
	// Files that were joined with cat keep a mark at the start of each.
	return strings.ReplaceAll(strings.TrimLeft(string(data), byteOrderMark), "\n"+byteOrderMark, "\n"), nil
}

func lineAt(data []byte, offset int) int { return bytes.Count(data[:offset], []byte("\n")) + 1 }

// wideEncoding tells UTF-16 and UTF-32 as YAML does: by a mark, or by the zeros around a first ASCII character.
func wideEncoding(data []byte) encoding.Encoding {
	if len(data) < 2 {
		return nil
	}
	first, second := string(data[:2]), string(data[2:min(4, len(data))])
	isLittleEndian := first == "\xff\xfe" || data[1] == 0
	switch {
	case first == "\x00\x00":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case isLittleEndian && second == "\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case isLittleEndian:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case first == "\xfe\xff" || data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
