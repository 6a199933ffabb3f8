package text

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustList(t testing.TB, file string) *WordList {
	t.Helper()
	list, err := NewWordList(strings.NewReader(file))
	require.NoError(t, err)
	return list
}

// longWordFile has 20,000 entries, half of them Chinese. None is in another test's comment.
func longWordFile() string {
	var file strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&file, "a word%d\n%c字禁\n", i, '一'+rune(i))
	}
	return file.String()
}

func TestWordListMatches(t *testing.T) {
	list := mustList(t, "\ufeffass\r\n\r\n  Buy   NOW \t\r赌博\nspam.example\nc++\nдурак\nＶＸ号\nstrong\nquote")
	for _, content := range []string{
		"ass", "You ASS!", "ａｓｓ", "𝐚𝐬𝐬", "kick_ass", "你ass吗", "ДУРАК", "来赌博吧", "加vx号", "I like C++.",
		"buy\nnow", "<p>buy&nbsp;</p><p>now</p>",
		"a**s**s", "a<b></b>ss", "a<x>ss", "a<!-- -->ss", "a[b]s[/b]s", "a`s`s", "a[s](/x)s", "a![](/x)ss", "a![x](/x)ss",
		"&#97;ss", "a\u200bs\u00ads", "a&zwj;ss", "a\u0336s\u0336s\u0336", "赌\ufe0f<i>博</i>",
		"> ass", "[quote]ass[/quote]", "[quote=ass]x[/quote]", "x[spoiler]ass[/spoiler]x", "a[spoiler]s[/spoiler]s",
		"<details>ass</details>", "```\nass\n```", "```ass\n```", "<ass>", "<!-- ass -->", "<p ass", "![ass](/x)",
		"[x](https://spam.example/a)", "[x]\n\n[x]: //spam.example", `<a href="//spam&#46;example">x</a>`,
		"[url=//www.spam.example]x[/url]", "<img src=/%E8%B5%8C%E5%8D%9A>", "https://spam%2Eexample",
	} {
		assert.True(t, list.Matches(mustRead(t, content)), content)
	}
	for _, content := range []string{
		"", "class assess", "cl**ass**", "cl\u200bass", "a s s", "<p>a</p><p>ss</p>", "buy nowhere", "дураки", "赌一把博",
		"nospam.example", `<strong class="ass">x</strong>`, "[quote]x[/quote]",
	} {
		assert.False(t, list.Matches(mustRead(t, content)), content)
	}
}

func TestMarkupPastTheLimitsCannotHideAWord(t *testing.T) {
	list := mustList(t, "ass")
	assert.True(t, list.Matches(mustRead(t, strings.Repeat("x_", maxDelimiters)+" a**s**s")))
	assert.True(t, list.Matches(mustRead(t, strings.Repeat("[x](", 2000)+" a[s](/x)s")))
}

func TestNoWordListMatchesNothingAndAnEmptyOneIsRefused(t *testing.T) {
	comment := mustRead(t, strings.Repeat("*a ", 3000))
	assert.False(t, (*WordList)(nil).Matches(comment))
	_, err := NewWordList(strings.NewReader("\ufeff\r\n \n\u200b\n"))
	assert.ErrorContains(t, err, "is empty")
}

func TestAWordListThatCannotBeRead(t *testing.T) {
	for file, line := range map[string]string{
		"tea\r\n\r\n\xb6\xc4\xb2\xa9": "line 3 ", // GBK
		"\xff\xfet\x00e\x00a\x00":     "line 1 ", // UTF-16
		"t\x00e\x00a\x00":             "line 1 ",
	} {
		_, err := NewWordList(strings.NewReader(file))
		assert.ErrorContains(t, err, line)
	}
	_, err := NewWordList(iotest.ErrReader(io.ErrUnexpectedEOF))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
