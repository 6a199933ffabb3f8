package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var excerptExamples = map[string]string{
	"":                                           "",
	" two\r\nlines\u2028and\tmore ":              "two lines and more",
	"<p>Nice&nbsp;<b>tea</b></p>":                "Nice tea",
	"![](/1.png) **Nice** tea":                   "Nice tea",
	"![photo.png](/1.png)":                       "",
	"<p>one</p><p>two<br>three</p>":              "one two three",
	"<ul><li>one<li>two</ul>":                    "one two",
	"<p><span>Ni</span>ce</p>":                   "Nice",
	"<style>p {}</style><!-- x --><p>tea":        "tea",
	"# Title\n\n- one\n- ~~two~~\n\n---":         "Title one two",
	"[tea][1] at <https://x.example>\n\n[1]: /":  "tea at https://x.example",
	"[b]Nice[/b] [url=/x]tea[/url][img]/1[/img]": "Nice tea",
	"run `a &amp; <b>` or\n```sh\nb *c*\n```":    "run a &amp; <b> or b *c*",
	"[code]a *b* <i>[b]c[/b][/code]":             "a *b* <i>[b]c[/b]",
	"&lt;b&gt; &amp;lt; \\*":                     "<b> &lt; *",
	"tea\u202e\x1b for two":                      "tea for two",

	// Text that only looks like markup.
	"a[i] < b[i] && List<String> x_y_z": "a[i] < b[i] && List<String> x_y_z",
	"3~5 or 7~9, I <3 it :-)":           "3~5 or 7~9, I <3 it :-)",
	"/search?a=1&copy=2":                "/search?a=1&copy=2",

	// Quotes.
	"> " + strings.Repeat("long ", 500) + "\n\nanswer":      "answer",
	"[quote]" + strings.Repeat("长", 900) + "[/quote]answer": "answer",
	"yes<blockquote>quote</blockquote>no":                   "yes no",
	"> only a quote [spoiler]secret[/spoiler]":              "only a quote",

	// Spoilers.
	"he [spoiler]dies[/spoiler] then":                    "he then",
	"he [SPOILER=\"The end\"]dies\n\nand more":           "he",
	"he [spoiler](dies)[/spoiler]":                       "he",
	"[spoiler The end]a[spoiler]b[/spoiler]c[/spoiler]d": "d",
	"[quote][spoiler]a[/quote]b[/spoiler]c":              "c",
	"[spoiler]a[code][/spoiler]b[/code]c[/spoiler]d":     "d",
	"<details><summary>a</summary>\n\nb\n\n</details>c":  "c",
	"he <DETAILS open>dies":                              "he",
	`<span class="spoiler">a<span>b</span>c</span>d`:     "d",
	">!he dies!<":         "",
	"> who dies?\n>! Bob": "",

	// The end.
	strings.Repeat("字", 200):                     strings.Repeat("字", 200),
	strings.Repeat("字", 201):                     strings.Repeat("字", 199) + "…",
	strings.Repeat("a", 197) + "🇨🇳🇯🇵":            strings.Repeat("a", 197) + "🇨🇳…",
	strings.Repeat("a", 198) + "🇨🇳🇯🇵":            strings.Repeat("a", 198) + "…",
	strings.Repeat("a", 196) + "👨\u200d👩\u200d👧": strings.Repeat("a", 196) + "…",
	"a e" + strings.Repeat("\u0301", 900):        "a…",

	// Markup that is open where Excerpt first stops reading.
	"![](data:" + strings.Repeat("A", 3000) + ") tea":           "tea",
	"**" + strings.Repeat("字", 900) + "**":                      strings.Repeat("字", 199) + "…",
	"[spoiler End]" + strings.Repeat("a ", 900) + "[/spoiler]b": "b",
	"[code]*a*" + strings.Repeat("字", 900) + "[/code]":          "*a*" + strings.Repeat("字", 196) + "…",
}

func TestExcerpt(t *testing.T) {
	for content, want := range excerptExamples {
		assert.Equal(t, want, mustRead(t, content).Excerpt(), content)
		assert.Equal(t, want, Excerpt(content), content)
	}
}

func TestACommentStoredBeforeTheNestingLimitHasAnExcerpt(t *testing.T) {
	assert.Equal(t, "- - tea", Excerpt(strings.Repeat("- ", MaxNesting+2)+"tea"))
}

func TestTheExcerptOfALongTextsStartShowsNothingHidden(t *testing.T) {
	long := strings.Repeat("secret", 100)
	assert.Equal(t, "Look:", ExcerptOfStart("Look: [hide]"+long+"[/hide]", 300))
	assert.Equal(t, "Look: here", ExcerptOfStart("Look: ![](data:image/png;base64,"+long+") here", 300))
}
