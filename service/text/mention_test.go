package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
)

var usernames = []string{
	"bob", "bob.smith", "Ann Lee", "ann", "小明", "小明明", "Straße", "José", "_x_",
	"bob_lee", "Bob Lee", "o'neil", "o", "vue", "next", "18", "山田\u3000太郎", "민수",
}

func mustRead(t testing.TB, content string) Comment {
	t.Helper()
	comment, err := Read(content)
	require.NoError(t, err)
	return comment
}

// mentionedIn returns which of the usernames the comment mentions. Like the service, it knows only
// the owners of the keys that it looked up.
func mentionedIn(comment Comment) string {
	mentions := comment.Mentions()
	registered := map[string]model.ID{}
	for i, name := range usernames {
		registered[NameKey(name)] = model.ID(i + 1)
	}
	owners := map[string]model.ID{}
	for _, key := range mentions.Keys() {
		if id := registered[key]; id != 0 {
			owners[key] = id
		}
	}
	var names []string
	for _, mention := range mentions.Resolve(owners, 20) {
		names = append(names, usernames[mention.UserID-1])
	}
	return strings.Join(names, ",")
}

var mentionExamples = map[string]string{
	// Where a name ends.
	"@bob.":                       "bob",
	"谢谢@小明你好":                     "小明",
	"＠小明明好":                       "小明明",
	"@bob你好":                      "bob",
	"谢谢@bob.你好":                   "bob",
	"ok@小明ok":                     "小明",
	"@민수님":                        "민수",
	"@bobby @bob_2 @bob2 @ bob @": "",
	"@BOB and @bob, (@ann)":       "bob,ann",
	"@bob@ann":                    "bob,ann",
	"@bob/@ann":                   "bob,ann",
	"@bob.smith @bob.smithy":      "bob.smith",
	"@ann lee @ann leeway":        "Ann Lee,ann",
	"@ann\nlee":                   "ann",
	"@STRASSE @jose\u0301":        "Straße,José",
	"@bob\u0301":                  "",
	"@bob-lee @bob.lee @vue/cli":  "",
	"@bob's @ann...well":          "bob,ann",
	"@o'brien":                    "",
	"react@next vue3@next a@18":   "",
	"666@bob thanks.@ann":         "bob,ann",

	// How a name is written.
	`@bob\_lee`:                       "bob_lee",
	"<p>@Bob&nbsp;Lee</p>":            "Bob Lee",
	"<p>@Bob&nbsp; Lee</p>":           "Bob Lee",
	"@o&#39;neil":                     "o'neil",
	"@o’neil":                         "o'neil",
	"&#64;bob":                        "bob",
	"@山田\u3000太郎さん":                   "山田\u3000太郎",
	"@_x_ **@bob**":                   "_x_,bob",
	"_thanks @bob_ ~~@ann~~":          "bob,ann",
	"<span>@</span><b>bob</b>":        "bob",
	`<a href="/u/1">@bob</a>`:         "bob",
	"<p>hi</p><p>@bob</p><p>by</p>":   "bob",
	"hi<br>@bob<img src=/1.png>hello": "bob",
	"[b]@bob[/b]":                     "bob",

	// Quotes.
	"# @bob\r\n> - @ann":                                  "bob",
	"> @bob\n\n@ann":                                      "ann",
	"<BLOCKQUOTE><p>@bob</p></BLOCKQUOTE>@ann":            "ann",
	`<aside class="quote">@bob</aside>@ann`:               "ann",
	"[quote]@bob[/quote]@ann":                             "ann",
	`[QUOTE="[mod] @vue, post:1"]@bob[/Quote]@ann`:        "ann",
	"[quote name=x][quote]a[/quote]@bob[/quote]@ann":      "ann",
	"@ann [quote=x]\n\n@bob":                              "ann",
	"<p>[quote]</p><p>@bob</p><p>[/quote]@ann</p>":        "ann",
	"[quote]\n> @bob\n[/quote]\n@ann":                     "ann",
	"[quote]\n\n    @bob[/quote]@ann":                     "ann",
	"[quote][code]@bob[/quote]@ann":                       "ann",
	"[/quote]</blockquote>@ann":                           "ann",
	"> the <code> tag\n\n@ann":                            "ann",
	"`[quote]` `<blockquote>` \\[quote] &lt;pre&gt; @ann": "ann",

	// Code.
	"`@bob` ``a ` @bob`` ` @ann":                     "ann",
	"```\n@bob\n```\n@ann":                           "ann",
	"text\n\n    @bob":                               "",
	"<code>@bob</code><pre>\n\n@bob</pre>@ann":       "ann",
	"[code=go]@bob[/code]@ann [CODE]@bob":            "ann",
	"[code]\n```\n[quote]<pre>`\n[/code] @ann `x`":   "ann",
	"<code>[quote]</code>@ann":                       "ann",
	"[code](/x) [code review] errors[code] @ann":     "ann",
	"the <script> and <title> tags, @ann":            "ann",
	"<p>hi @bob</p>":                                 "bob",
	"<div>\n    <p>@bob</p>\n</div>":                 "bob",
	"<div>\n\n    <p>@bob</p>\n\n\t@ann\n</div>":     "bob,ann",
	"<p>like this:</p>\n\n    <p>@bob</p>":           "",
	"<!-- @bob --><style>@bob {}</style><p>@ann</p>": "ann",

	// A spoiler is the author's own words.
	"[spoiler]@bob[/spoiler] <details>@ann</details>": "bob,ann",

	// Links and addresses.
	"[@bob](/x) ![@bob](/y)":                 "",
	"[x](/@bob) <a href='/@bob'>":            "",
	"[x]: /@bob\n\n<ftp://x/@bob>":           "",
	"[url=/x]@bob[/url][img]/@bob[/img]":     "",
	"见https://example.com/@bob，@ann":         "ann",
	"www.example.com/@bob example.com/@bob":  "",
	"写信给me@bob.example.com":                  "",
	"@bob@social.example":                    "",
	"<p>https://example.com/a&nbsp;@bob</p>": "bob",
}

func TestMentions(t *testing.T) {
	for content, want := range mentionExamples {
		assert.Equal(t, want, mentionedIn(mustRead(t, content)), content)
	}
}

func TestResolveGivesDistinctUsersUpToTheLimit(t *testing.T) {
	mentions := mustRead(t, "@Cat @nobody @cat @Ann @bob").Mentions()
	owners := map[string]model.ID{"ann": 1, "bob": 2, "cat": 3}
	assert.Equal(t, []Mention{{"cat", 3}, {"ann", 1}}, mentions.Resolve(owners, 2))
	assert.Empty(t, mentions.Resolve(owners, 0))
}

func TestANameOfTheGreatestLengthIsFound(t *testing.T) {
	name := strings.Repeat("字", MaxUsername)
	keys := mustRead(t, "@"+name+"字").Mentions().Keys()
	assert.Contains(t, keys, name)
	assert.NotContains(t, keys, name+"字")
}

func TestNameKeysAreAsStored(t *testing.T) {
	assert.Equal(t, "strasse jos\u00e9 ｂ", NameKey("Straße JOSE\u0301 Ｂ"))
}
