package text_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"tidings/service/text"
)

// localesDir writes the files, which are by name, to a new directory.
func localesDir(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestTheFirstWishThatWeHaveWins(t *testing.T) {
	catalog := newCatalog(t, localesDir(t, map[string]string{"fr.json": "{}", "fr-CA.json": "{}", "zh-TW.json": "{}"}), nil)
	for want, wishLists := range map[string][][]string{
		"en":    {{}, {""}, {"de"}, {"*"}, {"!!"}, {"en-GB", "fr"}, {"fr;q=0"}},
		"fr":    {{"FR"}, {"fr-BE"}, {"", "de", "fr"}, {"cy, fr;q=0.5"}, {"und", "fr"}, {"en;q=0.1, fr"}},
		"fr-CA": {{"fr_ca"}},
		"zh-CN": {{"zh"}, {"zh_CN"}, {"zh-Hans"}, {"zh-SG"}},
		"zh-TW": {{"zh-TW"}, {"zh-HK"}, {"zh-Hant"}},
	} {
		for _, wishes := range wishLists {
			assert.Equal(t, want, catalog.Language(wishes...).Bell().Lang, "%q", wishes)
		}
	}
	for locale, want := range map[string]bool{"fr": true, "zh_cn": true, "en-GB": true, "de": false, "": false, "und": false, "de,fr": false} {
		assert.Equal(t, want, catalog.Has(locale), locale)
	}
}

func TestMissingPhrasesFallBack(t *testing.T) {
	assert.Equal(t, "该内容已不可见", newCatalog(t, "", nil).Language("zh-TW").Unavailable())

	catalog := newCatalog(t, localesDir(t, map[string]string{
		"zh-TW.json": `{"unavailable": "該內容已不可見"}`,
		"fr.json":    `{"unavailable": "", "actors": {"two": "{first} et {second}"}, "sentences": {"follow": "{actors} vous suivent"}}`,
	}), nil)
	assert.Equal(t, "該內容已不可見", catalog.Language("zh-TW").Unavailable())
	assert.Equal(t, "公告", catalog.Language("zh-TW").Label("announcement"))
	french, pair := catalog.Language("fr"), people("ann", "bob")
	assert.Equal(t, "This is no longer available", french.Unavailable())
	assert.Equal(t, "ann et bob vous suivent", french.Sentence(text.Facts{Type: "follow", Actors: pair}))
	assert.Equal(t, "ann and bob liked your post", french.Sentence(text.Facts{Type: "like", Actors: pair}))
	assert.Equal(t, "Close", french.Bell().Phrases["close"]["other"])
}

func TestPluralFormsFollowTheLanguage(t *testing.T) {
	russian := newCatalog(t, localesDir(t, map[string]string{"ru.json": `{
		"sentences": {"follow": {"one": "{actors} читает вас", "other": "{actors} читают вас"}},
		"actors": {"many": {
			"one": "{first}, {second} и ещё {others} участник",
			"few": "{first}, {second} и ещё {others} участника",
			"other": "{first}, {second} и ещё {others} участников"
		}}
	}`}), nil).Language("ru-RU")
	assert.Equal(t, "A читает вас", russian.Sentence(text.Facts{Type: "follow", Actors: people("A"), ActorCount: 1}))
	for count, others := range map[int64]string{3: "1 участник", 4: "2 участника", 13: "11 участников", 21: "19 участников", 23: "21 участник"} {
		facts := text.Facts{Type: "follow", Actors: people("A", "B", "C"), ActorCount: count}
		assert.Equal(t, "A, B и ещё "+others+" читают вас", russian.Sentence(facts))
	}
}

func TestFilesAsPeopleSaveThemOverridePhrases(t *testing.T) {
	const content = "{\r\n\t\"unavailable\": \"没了\"\r\n}\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"zh_CN.json": content, "zh-cn.json": "\ufeff" + content, "zh.JSON": utf16, "zh-Hans.json": content,
	} {
		dir := localesDir(t, map[string]string{name: content, "._" + name: "\x00", name + "~": "old", "README.md": "Ours"})
		chinese := newCatalog(t, dir, nil).Language("zh-CN")
		assert.Equal(t, "没了", chinese.Unavailable(), name)
		assert.Equal(t, "公告", chinese.Label("announcement"), name)
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"":                                 "fr.json:1: this is not valid JSON",
		"[]":                               "fr.json:1: the file must hold one JSON object",
		"{}\n{}":                           "fr.json:2: this is not valid JSON",
		"{\n\"untitled\": \"a\",\n}":       "fr.json:3: this is not valid JSON",
		"{\n\"untitled\": \"\xe9\"}":       "fr.json:2: this is not UTF-8",
		"\ufeff{\n\"untitled\": \"\xe9\"}": "fr.json:2: this is not UTF-8",
		"{\n\"untitled\": 1e999}":          "fr.json:2: untitled must be a string",
		"{\n\"untitled\": [\"a\"]}":        "fr.json:2: untitled must be a string",
		"{\"untitled\": \"a\",\n\"untitled\": \"b\"}":             `fr.json:2: "untitled" is given twice`,
		"{\"bell\": {\n\"clsoe\": \"a\"}}":                        `fr.json:2: "bell.clsoe" is not a known phrase`,
		"{\n\"bell\": \"a\"}":                                     "fr.json:2: bell must be an object of phrases",
		"{\"sentences\": {\n\"follow\": \"{actors\"}}":            `fr.json:2: sentences.follow has a "{" that is not closed`,
		"{\"sentences\": {\n\"follow\": \"{acteurs}\"}}":          `fr.json:2: sentences.follow has no value for {acteurs}: in English it is "{actors} followed you"`,
		"{\"actors\": {\"many\": {\n\"one\": \"a\"}}}":            `fr.json:2: actors.many needs the plural form "other"`,
		"{\"actors\": {\"many\": {\n\"plural\": \"a\"}}}":         "fr.json:2: actors.many takes a string for each plural form",
		"{\"actors\": {\"many\": {\n\"one\": {\"one\": \"a\"}}}}": "fr.json:2: actors.many takes a string for each plural form",
	} {
		_, err := text.NewCatalog(localesDir(t, map[string]string{"fr.json": content}), nil)
		assert.ErrorContains(t, err, want)
	}

	_, err := text.NewCatalog(localesDir(t, map[string]string{"french.json": "{}"}), nil)
	assert.ErrorContains(t, err, `french.json: a language file is named after its language, and "french" is not a language tag`)
	_, err = text.NewCatalog(localesDir(t, map[string]string{"pt-BR.json": "{}", "pt_br.json": "{}"}), nil)
	assert.ErrorContains(t, err, "pt_br.json: pt-BR.json is for the same language")
	_, err = text.NewCatalog(filepath.Join(t.TempDir(), "missing"), nil)
	assert.ErrorContains(t, err, "missing: no such file or directory")
}

func TestBadWordingIsRefused(t *testing.T) {
	for want, wording := range map[string]text.Wording{
		`badge: text has a "{"`:                        {Text: byLanguage{"en": "{badge"}},
		`badge: label "english" is not a language tag`: {Label: byLanguage{"english": "Badges"}},
		"badge: url must start with":                   {URL: "{link}"},
	} {
		_, err := text.NewCatalog("", map[string]text.Wording{"badge": wording})
		assert.ErrorContains(t, err, want)
	}
}

func TestLabelsFallBack(t *testing.T) {
	catalog := newCatalog(t, "", map[string]text.Wording{
		"badge":   {Label: byLanguage{"en": "Badges", "zh-CN": "徽章"}},
		"gift":    {Label: byLanguage{"zh-CN": "礼物"}},
		"message": {Text: byLanguage{"en": "A message"}},
		"like":    {Label: byLanguage{"en": "Upvotes"}},
		"news":    {Label: byLanguage{"en": "Headlines"}},
	})
	english, chinese := catalog.Language("en"), catalog.Language("zh")
	for name, want := range map[string][2]string{
		"badge": {"Badges", "徽章"}, "gift": {"礼物", "礼物"}, "message": {"message", "message"},
		"like": {"Upvotes", "收到的赞"}, "follow": {"New followers", "新增关注"},
	} {
		assert.Equal(t, want, [2]string{english.Label(name), chinese.Label(name)})
	}
	assert.Equal(t, "Upvotes", english.Bell().Phrases["filters.like"]["other"])
	assert.Equal(t, "News", english.Bell().Phrases["filters.news"]["other"], "a declared type renamed a built-in filter")
	assert.Equal(t, "赞", chinese.Bell().Phrases["filters.like"]["other"])
}

func TestBuiltInLanguagesAreComplete(t *testing.T) {
	var keys func(prefix string, object map[string]any) []string
	keys = func(prefix string, object map[string]any) (all []string) {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if section, ok := object[key].(map[string]any); ok && section["other"] == nil {
				all = append(all, keys(prefix+key+".", section)...)
			} else {
				all = append(all, prefix+key)
			}
		}
		return all
	}
	keysOf := func(name string) []string {
		content, err := os.ReadFile(name)
		require.NoError(t, err)
		var object map[string]any
		require.NoError(t, json.Unmarshal(content, &object))
		return keys("", object)
	}
	names, err := filepath.Glob("locales/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.Equal(t, keysOf("locales/en.json"), keysOf(name), name)
	}
}

func FuzzLanguageFile(f *testing.F) {
	f.Add(`{"actors": {"many": {"one": "{first}", "other": "{count}"}}, "sentences": {"like": "{postTitle}{actors}"}}`)
	f.Add(`{"bell.filters": {"all": {"other": "a"}}, "untitled": {}}`)
	f.Fuzz(func(t *testing.T, content string) {
		catalog, err := text.NewCatalog(localesDir(t, map[string]string{"zh-TW.json": content}), nil)
		if err != nil {
			require.Regexp(t, `zh-TW\.json:\d+: `, err.Error())
			return
		}
		language := catalog.Language("zh-TW")
		language.Sentence(text.Facts{Type: "like", Actors: people("a", ""), ActorCount: 3, PostTitle: "Tea"})
		assert.NotEmpty(t, language.Unavailable())
		assert.NotEmpty(t, language.Bell().Phrases["close"]["other"])
	})
}
