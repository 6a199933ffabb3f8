package forum

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"tidings/internal/store"
	"tidings/model"
)

const atSigns = "@＠"

// markdown is CommonMark without HTML blocks, so that the text inside a rich editor's <p> counts.
var markdown = parser.NewParser(
	parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser()
	})...),
	parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
)

// addresses matches bare links and email addresses. It needs no space before them, as Chinese has none.
var addresses = regexp.MustCompile(`(?i)(?:https?://|www\.)[!-~]+|[\w.%+-]+@(?:[a-z0-9-]+\.)+[a-z]{2,}`)

// Mentions holds, for each @ in a comment, the name keys that it could mean, longest first.
type Mentions [][]string

// FindMentions looks at every @ that is outside code, links and email addresses.
func FindMentions(content string) (found Mentions) {
	if !strings.ContainsAny(content, atSigns) {
		return nil
	}
	prose := proseOf(content)
	for i, r := range content {
		if prose[i] && strings.ContainsRune(atSigns, r) {
			if names := namesAt(content[i+utf8.RuneLen(r):]); len(names) > 0 {
				found = append(found, names)
			}
		}
	}
	return found
}

// proseOf reports for each byte whether it is plain text.
func proseOf(content string) []bool {
	prose := make([]bool, len(content))
	var mark func(node ast.Node)
	mark = func(node ast.Node) {
		switch node := node.(type) {
		case *ast.CodeSpan, *ast.Link, *ast.Image:
			return
		case *ast.Text:
			for i := node.Segment.Start; i < node.Segment.Stop; i++ {
				prose[i] = true
			}
		}
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			mark(child)
		}
	}
	mark(markdown.Parse(text.NewReader([]byte(content))))
	for _, span := range addresses.FindAllStringIndex(content, -1) {
		clear(prose[span[0]:span[1]])
	}
	return prose
}

// namesAt returns the keys of the prefixes of rest that could be a username, longest first. They stop
// at the next @, so a comment has no more of them than it has characters.
func namesAt(rest string) (keys []string) {
	for n, size := 0, 0; n < maxUsername && size < len(rest); n++ {
		r, width := utf8.DecodeRuneInString(rest[size:])
		if unicode.IsControl(r) || strings.ContainsRune(atSigns, r) || n == 0 && unicode.IsSpace(r) {
			break
		}
		size += width
		next, _ := utf8.DecodeRuneInString(rest[size:])
		if splitsWord := inWord(r) && inWord(next); !splitsWord && !unicode.IsSpace(r) {
			keys = append(keys, nameKey(rest[:size]))
		}
	}
	slices.Reverse(keys)
	return keys
}

// inWord reports whether r is part of a word in a script that puts spaces between words. In the
// other scripts, a name can end anywhere.
func inWord(r rune) bool {
	unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !unspaced
}

// resolve returns the first MaxMentions different users that are mentioned.
func (m Mentions) resolve(tx *store.Tx) []model.ID {
	return m.Among(OwnersOf(tx, slices.Concat(m...)))
}

// OwnersOf returns the user who has each of the name keys that is taken.
func OwnersOf(tx *store.Tx, keys []string) map[string]model.ID {
	owners := map[string]model.ID{}
	if len(keys) > 0 {
		for _, user := range tx.UsersNamed(keys) {
			owners[user.UsernameKey.String] = user.ID
		}
	}
	return owners
}

func (m Mentions) Among(known map[string]model.ID) (ids []model.ID) {
	for _, keys := range m {
		longest := slices.IndexFunc(keys, func(key string) bool { return known[key] != 0 })
		if longest >= 0 && len(ids) < MaxMentions && !slices.Contains(ids, known[keys[longest]]) {
			ids = append(ids, known[keys[longest]])
		}
	}
	return ids
}
