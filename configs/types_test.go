package configs

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/event"
)

func TestTypesAreReadInOrder(t *testing.T) {
	cfg, err := load(t, `
types:
  message:
    text: "{actors} sent you a message"
    grouped: yes
    undo: unmessage
  badge:
    label: {en: Badges, zh-CN: 徽章, no: Merker}
    text: {en: "You earned the {badge} badge", zh_CN: "你获得了{badge}徽章"}
    url: /badges/{badge}
    undo: unbadge
  like:
    label: Upvotes
webhook:
  types: [badge, reply]
locale: fr_ca
`, env{"TIDINGS_LOCALES_DIR": "locales"})
	require.NoError(t, err)
	assert.Equal(t, []NotificationType{
		{Name: "message", Text: map[string]string{EveryLanguage: "{actors} sent you a message"}, Grouped: true, Undo: "unmessage"},
		{
			Name:  "badge",
			Label: map[string]string{"en": "Badges", "zh-CN": "徽章", "no": "Merker"},
			Text:  map[string]string{"en": "You earned the {badge} badge", "zh_CN": "你获得了{badge}徽章"},
			URL:   "/badges/{badge}", Undo: "unbadge",
		},
		{Name: "like", Label: map[string]string{EveryLanguage: "Upvotes"}},
	}, cfg.Types)
	assert.Equal(t, "fr-CA", cfg.Locale)
	assert.Equal(t, "locales", cfg.LocalesDir)
}

func TestABadDeclarationIsRefusedWithItsLine(t *testing.T) {
	// Each | starts a new line of the types section, whose first line is line 2.
	for declaration, want := range map[string]string{
		"- name: badge":                         "line 2: types: want each type as NAME:",
		"badge: Hello":                          "line 2: types.badge: want keys below it",
		"badge:":                                "line 2: types.badge: needs a text",
		"badge:|  label: Badges":                "line 2: types.badge: needs a text",
		"badge:|  text: a|  link: /a":           `line 4: types.badge: unknown key "link"`,
		"badge:|  text: a|  text: b":            "line 4: types.badge.text was already set on line 3",
		"badge: {text: a}|badge: {text: b}":     "line 3: types.badge was already set on line 2",
		"Badge: {text: a}":                      `line 2: types.Badge: "Badge" is not 1 to 40 lower-case`,
		"__consumer_offsets: {text: a}":         "starting with a letter or digit",
		strings.Repeat("a", 41) + ": {text: a}": "is not 1 to 40",
		"review: {text: a}":                     `line 2: types.review: "review" is a built-in topic`,
		"badge:|  text: a|  undo: unlike":       `line 4: types.badge.undo: "unlike" is a built-in topic`,
		"badge:|  text: a|  undo: reply":        `line 4: types.badge.undo: "reply" is a built-in type`,
		"badge:|  text: a|  undo: badge":        `line 4: types.badge.undo: "badge" is already the name of a type`,
		"badge:|  text: a|  undo: un badge":     `line 4: types.badge.undo: "un badge" is not 1 to 40`,
		"a: {text: a}|b: {text: b, undo: a}":    `line 3: types.b.undo: "a" is already the name of a type`,
		"a: {text: a, undo: b}|b: {text: b}":    `line 3: types.b: "b" is already the undo topic of a`,
		"badge:|  text: a|  grouped: often":     `line 4: types.badge.grouped: "often" is not true or false`,
		"badge:|  text: a {b":                   `line 3: types.badge.text: has a "{" that is not closed`,
		"badge:|  text:|    en: a|    fr: b}":   `line 5: types.badge.text.fr: has a "}" with no "{"`,
		"badge:|  text:|    english: a":         `line 4: types.badge.text.english: "english" is not a language tag`,
		"badge:|  text: {zh-CN: a, zh_cn: b}":   "line 3: types.badge.text.zh_cn: is the same language as zh-CN",
		`badge:|  text: {en: ""}`:               "line 3: types.badge.text.en: is empty",
		"badge:|  text: {en: Hello, you}":       "line 3: types.badge.text.you: has no value",
		"badge:|  text: {actors}":               "put a text with braces or commas in quotes",
		"badge:|  text: [a]":                    "line 3: types.badge.text: want a single value",
		"badge:|  text: a|  label: My {badge}":  "line 4: types.badge.label: has a brace",
		"badge:|  text: a|  url: //a.example/":  "line 4: types.badge.url: must start with",
		"like:|  grouped: false":                "line 3: types.like.grouped: cannot be set on a built-in type",
		"like:|  undo: dislike":                 "line 3: types.like.undo: cannot be set on a built-in type",
		"like:|  text: Liked by {actor}":        "line 3: types.like.text: has {actor}, but a built-in type has only",
	} {
		_, err := load(t, "types:\n  "+strings.ReplaceAll(declaration, "|", "\n  ")+"\n", nil)
		assert.ErrorContains(t, err, want, declaration)
	}
}

func TestTheNumberOfTypesIsLimited(t *testing.T) {
	var file strings.Builder
	file.WriteString("types:\n  like: {label: Upvotes}\n")
	for i := range 90 {
		fmt.Fprintf(&file, "  type%d: {text: a}\n", i)
	}
	_, err := load(t, file.String(), nil)
	require.NoError(t, err)
	_, err = load(t, file.String()+"  last: {text: a}\n", nil)
	assert.ErrorContains(t, err, "line 93: types.last: at most 90 types")
}

func TestTypesCannotComeFromTheEnvironment(t *testing.T) {
	_, err := load(t, "", env{"TIDINGS_TYPES": "badge"})
	assert.EqualError(t, err, "TIDINGS_TYPES: types can be declared only in the settings file")
}

func TestTypesBuiltInGoAreChecked(t *testing.T) {
	cfg := Default()
	badge := NotificationType{Name: "badge", Text: map[string]string{"en": "A badge"}}
	cfg.Types = []NotificationType{badge, badge, {Name: "like", Grouped: true}, {Name: "gift"}}
	cfg.Webhook.Types = []string{"badge", "medal"}
	err := cfg.Validate()
	assert.ErrorContains(t, err, "types.badge: is declared twice")
	assert.ErrorContains(t, err, "types.like.grouped: cannot be set on a built-in type")
	assert.ErrorContains(t, err, "types.gift: needs a text")
	assert.ErrorContains(t, err, `"medal" is not one of`)
	assert.NotContains(t, err.Error(), `"badge" is not one of`)
}

func TestEveryBuiltInTopicIsReserved(t *testing.T) {
	assert.Subset(t, builtInTopics, event.Topics())
}

func TestTemplates(t *testing.T) {
	template, err := ParseTemplate("{a}{徽章} and {b-2_c}.")
	require.NoError(t, err)
	assert.Equal(t, Template{{Name: "a"}, {Name: "徽章"}, {Literal: " and "}, {Name: "b-2_c"}, {Literal: "."}}, template)
	for _, text := range []string{"{", "}", "{}", "{a}}", "{{a}}", "{ a }", "{user.name}", "{a{b}"} {
		_, err := ParseTemplate(text)
		assert.Error(t, err, text)
	}
}

func TestURLTemplates(t *testing.T) {
	for _, text := range []string{"/", "/{a}", "/#/badges/{a}", "/徽章/{a}?b={b}&c", "https://forum.example", "HTTP://forum.example:8080/{a}", "https://forum.example?a={a}"} {
		_, err := ParseURLTemplate(text)
		assert.NoError(t, err, text)
	}
	for _, text := range []string{
		"{a}", "badges/{a}", "javascript:{a}", "//forum.example", `/\forum.example`, "/\t/forum.example", "/a b",
		"https://{a}/", "https://forum.example{a}", "https://forum.example:{a}/", "https://me:secret@forum.example/",
		"https:///a", "https://:80/", "https://forum.example:port/", "/%2{a}", "/?a=%{a}", "/?{a}=1", "/?a=1&{b}",
	} {
		_, err := ParseURLTemplate(text)
		assert.Error(t, err, text)
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("You earned the {badge} badge")
	f.Add("https://forum.example/{a}?b={b}#{c}")
	f.Fuzz(func(t *testing.T, text string) {
		template, err := ParseTemplate(text)
		if err != nil {
			return
		}
		require.Equal(t, text, template.Expand(func(name string) string { return "{" + name + "}" }))

		if _, err := ParseURLTemplate(text); err != nil {
			return
		}
		origin := func(value string) string {
			link, err := url.Parse(template.Expand(func(string) string { return value }))
			require.NoError(t, err)
			require.Contains(t, []string{"", "http", "https"}, link.Scheme)
			return link.Scheme + "://" + link.Host
		}
		require.Equal(t, origin("a"), origin("1.b"))
	})
}
