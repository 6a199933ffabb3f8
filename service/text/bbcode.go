package text

import (
	"regexp"
	"strings"
)

// bbcodeStyles holds the BBCode tags that are understood, with the style of what each encloses.
var bbcodeStyles = map[string]style{
	"quote": quoted, "code": code, "icode": code, "url": linked, "email": linked,
	"spoiler": hidden, "ispoiler": hidden, "details": hidden, "hide": hidden, "img": hidden | nonText,
	"b": 0, "i": 0, "u": 0, "s": 0, "sub": 0, "sup": 0, "color": 0, "size": 0, "font": 0,
	"left": 0, "center": 0, "right": 0, "list": 0,
}

var (
	// bbcodePattern's groups are the slash, the name and the attributes. The attributes can hold a
	// pair of brackets, as in [quote="[mod] Ann"].
	bbcodePattern  = regexp.MustCompile(`^\[(/?)([A-Za-z]{1,8})([ =](?:[^\[\]<\n]|\[[^\[\]<\n]*\])*)?\]`)
	linkTarget     = regexp.MustCompile(`^(?:\(|\[\d*\])`)
	closingPattern = regexp.MustCompile(`^([<\[])/([A-Za-z]+)[>\]]`)
)

// closingTags is the set of tags that a comment closes somewhere. A key is the start of the opening
// tag in lower case, such as "[quote" or "<script".
type closingTags map[string]bool

func findClosingTags(content string) closingTags {
	closed := closingTags{}
	for i := 1; i < len(content); i++ {
		if content[i] != '/' || content[i-1] != '<' && content[i-1] != '[' {
			continue
		}
		if match := closingPattern.FindStringSubmatch(content[i-1:]); match != nil {
			closed[match[1]+strings.ToLower(match[2])] = true
		}
	}
	return closed
}

type bbcodeTag struct {
	name       string
	attributes string
	isClosing  bool
	// length is the number of bytes from "[" to "]".
	length int
}

// bbcodeTagAt returns the tag that starts at the offset, if there is one.
//
// Brackets are common in ordinary writing, so most tags count only in a comment that also closes
// them. A quote, code or a spoiler counts unclosed too, unless it looks like something else.
func bbcodeTagAt(source []byte, offset int, closed closingTags) (bbcodeTag, bool) {
	match := bbcodePattern.FindSubmatch(source[offset:])
	if match == nil {
		return bbcodeTag{}, false
	}
	tag := bbcodeTag{
		name:       strings.ToLower(string(match[2])),
		attributes: string(match[3]),
		isClosing:  len(match[1]) > 0,
		length:     len(match[0]),
	}
	if _, known := bbcodeStyles[tag.name]; !known {
		return bbcodeTag{}, false
	}
	if closed["["+tag.name] {
		return tag, true
	}

	isLink := linkTarget.Match(source[offset+tag.length:])                     // [code](/main.go)
	isPhrase := tag.attributes != "" && !strings.Contains(tag.attributes, "=") // [code review]
	isIndex := offset > 0 && isASCIIAlphanumeric(source[offset-1])             // errors[code]
	switch tag.name {
	case "quote", "code":
		return tag, !isLink && !isPhrase && !isIndex
	case "spoiler":
		return tag, !isLink && !isPhrase
	}
	return bbcodeTag{}, false
}
