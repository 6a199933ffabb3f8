package text

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
)

const maxContent = 10_000

// longest repeats each unit over an equal share of the longest legal comment.
func longest(units ...string) string {
	var content strings.Builder
	for _, unit := range units {
		if unit != "" {
			content.WriteString(strings.Repeat(unit, maxContent/len(units)/utf8.RuneCountInString(unit)))
		}
	}
	return content.String()
}

// legal cuts content to the greatest legal length.
func legal(content string) string {
	characters := []rune(content)
	return string(characters[:min(len(characters), maxContent)])
}

// readAll does everything that posting a comment needs, without stopping at the nesting limit.
func readAll(content string) {
	comment := parse(content)
	comment.Excerpt()
	comment.Mentions().Keys()
}

// costlyComments holds the worst inputs known for each parser.
func costlyComments() map[string]string {
	deepList := strings.Repeat("- ", MaxNesting-1) + "a"
	var backticks strings.Builder
	for length := range 90 {
		backticks.WriteString("a" + strings.Repeat("`", length))
	}
	return map[string]string{
		"lists too deep":           strings.Repeat("- ", 2500) + "a" + strings.Repeat("\n", 4990) + "@a",
		"quotes too deep":          longest(">"),
		"blank lines in lists":     legal(deepList + longest("\n")),
		"blank lines in a quote":   legal("> " + deepList + longest("\n>")),
		"many deep lists":          longest(deepList + "\n\nb\n\n"),
		"many deep quotes":         longest(strings.Repeat(">", MaxNesting) + "\n\n"),
		"list items":               longest("-\n"),
		"open brackets":            longest("["),
		"nested brackets":          longest("[", "]"),
		"long labels":              legal(strings.Repeat("[", 900) + strings.Repeat("😀", 8200) + longest("]")),
		"brackets on many lines":   longest("[]\n"),
		"open addresses":           longest("[a]("),
		"open bracketed addresses": longest("[a](<"),
		"nested images":            longest("![", "]()"),
		"definitions":              longest("[a]:b\n"),
		"references":               legal("[a]:" + strings.Repeat("字", 5000) + "\n\n" + longest("[a]")),
		"unmatched emphasis":       longest("*a_ "),
		"emphasis that only opens": longest("_a ", "a* "),
		"nested emphasis":          longest("*", "a", "*"),
		"unmatched backticks":      legal(backticks.String() + longest("\na")),
		"escaped backticks":        longest("\\``\n"),
		"open tags":                longest("<a "),
		"open comments":            longest("a<!--\n"),
		"tags":                     longest("<p>"),
		"lines that start a tag":   longest("<a\n"),
		"attributes":               legal("<p" + longest(" a"))[:maxContent-1] + ">",
		"misnested tags":           longest("<tt>", "</p>"),
		"nested BBCode":            longest("[code]", "[/code]"),
		"open BBCode":              longest("[b=[]"),
		"names":                    longest("@" + strings.Repeat("字", MaxUsername)),
		"names in two spellings":   longest("@’" + strings.Repeat("𠀀", MaxUsername-1)),
		"names that fold":          longest("@’" + strings.Repeat("ΐ!", MaxUsername/2)),
		"short names":              longest("@字"),
		"addresses":                longest("a@a."),
		"expanding characters":     longest("ﷺ"),
		"many ways to show":        legal("<x>%41[spoiler]a[/spoiler]" + longest("㈱")),
		"unfinished HTML":          longest("<!--\n"),
	}
}

func TestNestingPastTheLimitIsRefused(t *testing.T) {
	for _, level := range []string{">", "> ", "- ", "1. ", "*\t"} {
		mustRead(t, strings.Repeat(level, MaxNesting)+"a")
		_, err := Read(strings.Repeat(level, MaxNesting+1) + "a")
		assert.Equal(t, model.Invalid, model.KindOf(err), level)
		assert.ErrorContains(t, err, "100 levels")
	}
}

func TestLongOddCommentsAreReadToTheEnd(t *testing.T) {
	for _, unit := range []string{"[", "[a](", "![[]()", "- ", "*a_", "**a ", "`a``", "<a ", "a<!--", "<!--", "<?", "[a]: ", "\\", "@", "@字", "a@a.", "<div>"} {
		assert.Equal(t, "bob", mentionedIn(mustRead(t, longest(unit)+"\n\n@bob")), unit)
	}
}

var ordinaryWriting = map[string]string{
	"plain":    "Green tea is best with water that has cooled a little.\n",
	"Chinese":  "绿茶最好用稍凉的水来泡，谢谢@小明 的建议。",
	"Markdown": "- **Green** tea is _best_ with [cool water](https://tea.example/a_b), says `@ann`.\n",
	"HTML":     `<p>Green&nbsp;<b>tea</b> is best with <a href="/water">cool water</a>, says @ann.</p>`,
	"BBCode":   "[quote=ann]Is it?[/quote]Green [b]tea[/b] is best with cool water.\n",
	"links":    "[绿茶](/tea)、",
	"JSON":     `{"tea_ids": [[1, 2], [3, [4]]]}, `,
	"log":      "[12:00:01] [\x1b[32mINFO] user_id=1 handlers[0](request)\n",
	"dividers": strings.Repeat(">", 80) + "\n" + strings.Repeat("- ", 150) + "\n" + strings.Repeat("*", 80) + "\n",
}

func TestOrdinaryWritingReachesNoLimit(t *testing.T) {
	for name, unit := range ordinaryWriting {
		assert.False(t, mustRead(t, longest(unit)).tooComplex, name)
	}
}

func FuzzRead(f *testing.F) {
	for content := range mentionExamples {
		f.Add(content)
	}
	for content := range excerptExamples {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		content = legal(content)
		comment := parse(content)

		excerpt := Excerpt(content)
		require.True(t, utf8.ValidString(excerpt))
		require.LessOrEqual(t, utf8.RuneCountInString(excerpt), maxExcerpt)
		require.NotContains(t, excerpt, "\n")

		// This bound keeps the lookup of names within SQLite's limit on parameters.
		require.LessOrEqual(t, len(comment.Mentions().Keys()), 2*utf8.RuneCountInString(content))
		if !strings.Contains(content, "~") {
			require.Empty(t, parse("~~~\n"+content+"\n~~~").Mentions(), "nothing in a code block is a mention")
		}
	})
}

func benchmarkEach(b *testing.B, comments map[string]string, work func(content string)) {
	for _, name := range slices.Sorted(maps.Keys(comments)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				work(comments[name])
			}
		})
	}
}

func longOrdinaryComments() map[string]string {
	comments := map[string]string{}
	for name, unit := range ordinaryWriting {
		comments[name] = longest(unit)
	}
	return comments
}

func BenchmarkReadCostly(b *testing.B) {
	benchmarkEach(b, costlyComments(), readAll)
}

func BenchmarkExcerpt(b *testing.B) {
	benchmarkEach(b, longOrdinaryComments(), func(content string) { Excerpt(content) })
}

func BenchmarkReadAndMatch(b *testing.B) {
	list := mustList(b, longWordFile())
	benchmarkEach(b, longOrdinaryComments(), func(content string) { list.Matches(parse(content)) })
}
