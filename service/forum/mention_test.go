package forum

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/internal/slicesx"
	"tidings/model"
	"tidings/service/internal/validate"
)

// mentionedIn returns the names that the content Mentions, of a few that are registered.
func mentionedIn(content string) string {
	names := []string{"bob", "bob.smith", "Ann Lee", "ann", "小明", "小明明", "Straße", "José", "_x_"}
	known := map[string]model.ID{}
	for i, name := range names {
		known[nameKey(name)] = model.ID(i + 1)
	}
	return strings.Join(slicesx.Map(FindMentions(content).Among(known), func(id model.ID) string { return names[id-1] }), ",")
}

var mentionExamples = map[string]string{
	"@bob.":                          "bob",
	"谢谢@小明你好":                        "小明",
	"＠小明明好":                          "小明明",
	"@bob你好":                         "bob",
	"@bobby @bob_2 @bob2 @ bob @":    "",
	"@BOB and @bob, (@ann)":          "bob,ann",
	"@bob@ann":                       "bob,ann",
	"@bob.smith @bob.smithy":         "bob.smith,bob",
	"@ann lee @ann leeway":           "Ann Lee,ann",
	"@STRASSE @jose\u0301":           "Straße,José",
	"@_x_ **@bob**":                  "_x_,bob",
	"# @bob\r\n> - @ann":             "bob,ann",
	"<p>hi @bob</p>":                 "bob",
	"`@bob` ``a ` @bob`` ` @ann":     "ann",
	"```\n@bob\n```\n@ann":           "ann",
	"text\n\n    @bob":               "",
	"[@bob](/x) ![@bob](/y)":         "",
	"[x](/@bob) <a href='/@bob'>":    "",
	"[x]: /@bob\n\n<ftp://x/@bob>":   "",
	"见https://example.com/@bob，@ann": "ann",
	"www.example.com/@bob":           "",
	"写信给me@bob.example.com":          "",
}

func TestMentions(t *testing.T) {
	for content, want := range mentionExamples {
		assert.Equal(t, want, mentionedIn(content), content)
	}
}

// The bound on names also keeps their lookup within SQLite's limit on parameters.
func TestTheLongestOddCommentsAreParsedWhole(t *testing.T) {
	for _, unit := range []string{"[", "[a](", "![[]()", ">", "> - ", "- ", "*a_", "**a ", "`a``", "<a ", "<!--", "[a]: ", "\\", "@", "@字", "a@a.", "@" + strings.Repeat("字", 64)} {
		t.Run(unit[:min(len(unit), 7)], func(t *testing.T) {
			const tail = "\n\n@bob"
			content := strings.Repeat(unit, (validate.MaxContent-len(tail))/utf8.RuneCountInString(unit)) + tail
			assert.Equal(t, "bob", mentionedIn(content))
			assert.LessOrEqual(t, countNames(FindMentions(content)), validate.MaxContent)
		})
	}
}

func countNames(found Mentions) (n int) {
	for _, keys := range found {
		n += len(keys)
	}
	return n
}

func FuzzMentions(f *testing.F) {
	for content := range mentionExamples {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		found := FindMentions(content)
		require.LessOrEqual(t, len(found), strings.Count(content, "@")+strings.Count(content, "＠"))
		require.LessOrEqual(t, countNames(found), utf8.RuneCountInString(content))
		if !strings.Contains(content, "~") {
			require.Empty(t, FindMentions("~~~\n"+content+"\n~~~"), "nothing in a code block is a mention")
		}
	})
}
