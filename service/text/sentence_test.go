package text_test

import (
	"encoding/json"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/service/text"
)

type byLanguage = map[string]string

func newCatalog(t testing.TB, dir string, wording map[string]text.Wording) *text.Catalog {
	t.Helper()
	catalog, err := text.NewCatalog(dir, wording)
	require.NoError(t, err)
	return catalog
}

// people returns actors with the names. An empty name is the unknown user 112.
func people(names ...string) []text.Person {
	var actors []text.Person
	for _, name := range names {
		actors = append(actors, text.Person{ID: 112, Name: name})
	}
	return actors
}

func eventData(t testing.TB, object string) map[string]json.RawMessage {
	t.Helper()
	var data map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(object), &data))
	return data
}

func TestBuiltInSentences(t *testing.T) {
	catalog := newCatalog(t, "", nil)
	bob := people("bob")
	for _, c := range []struct {
		facts            text.Facts
		english, chinese string
	}{
		{text.Facts{Type: "reply", OnComment: true, Actors: bob, PostTitle: "Tea"}, "bob replied to your comment on “Tea”", "bob 回复了你在《Tea》中的评论"},
		{text.Facts{Type: "reply", Actors: bob}, "bob replied to your comment", "bob 回复了你的评论"},
		{text.Facts{Type: "mention", Actors: people("张三"), PostTitle: "茶"}, "张三 mentioned you in “茶”", "张三在《茶》中提到了你"},
		{text.Facts{Type: "mention", Actors: people("bob_")}, "bob_ mentioned you", "bob_ 提到了你"},
		{text.Facts{Type: "comment", Actors: people(""), PostTitle: "Tea"}, "User 112 commented on “Tea”", "用户 112 评论了《Tea》"},
		{text.Facts{Type: "comment", Actors: people("Zoe\u0308")}, "Zoe\u0308 commented on your post", "Zoe\u0308 评论了你的帖子"},
		{text.Facts{Type: "like", Actors: people("")}, "User 112 liked your post", "用户 112 赞了你的帖子"},
		{text.Facts{Type: "like", OnComment: true, Actors: bob, PostTitle: "Tea"}, "bob liked your comment on “Tea”", "bob 赞了你在《Tea》中的评论"},
		{text.Facts{Type: "like", OnComment: true, Actors: people("さくら")}, "さくら liked your comment", "さくら赞了你的评论"},
		{text.Facts{Type: "like", Actors: people("dan", "cat", "bob"), ActorCount: 3, PostTitle: "Tea"}, "dan, cat and 1 other liked your post “Tea”", "dan、cat 等 3 人赞了你的帖子《Tea》"},
		{text.Facts{Type: "follow", Actors: people("dan", "李四", "bob"), ActorCount: 10_000_003}, "dan, 李四 and 10000001 others followed you", "dan、李四等 10000003 人关注了你"},
		{text.Facts{Type: "follow", Actors: people("dan", "cat"), ActorCount: 2}, "dan and cat followed you", "dan 和 cat 关注了你"},
		{text.Facts{Type: "post", Actors: people("{postTitle}"), PostTitle: "{actors}"}, "{postTitle} published “{actors}”", "{postTitle} 发布了《{actors}》"},
		{text.Facts{Type: "post", Actors: people("bob\u202e"), PostTitle: "\u2067Tea"}, "bob published “Tea”", "bob 发布了《Tea》"},
		{text.Facts{Type: "post", Actors: bob}, "bob published a post", "bob 发布了新帖子"},
		{text.Facts{Type: "like", PostTitle: "Tea"}, "This is no longer available", "该内容已不可见"},
		{text.Facts{Type: "announcement"}, "", ""},
		{text.Facts{Type: "undeclared", Actors: bob}, "", ""},
	} {
		assert.Equal(t, c.english, catalog.Language("en").Sentence(c.facts))
		assert.Equal(t, c.chinese, catalog.Language("zh-CN").Sentence(c.facts))
	}
}

func TestOnlyLongTitlesAreShortened(t *testing.T) {
	catalog := newCatalog(t, "", nil)
	mention := func(locale, title string) string {
		return catalog.Language(locale).Sentence(text.Facts{Type: "mention", Actors: people("bob"), PostTitle: title})
	}
	assert.Equal(t, "bob 在《"+strings.Repeat("茶", 29)+"…》中提到了你", mention("zh", strings.Repeat("茶", 55)))
	assert.Contains(t, mention("zh", strings.Repeat("茶", 30)), strings.Repeat("茶", 30))
	const ordinary = "What is the best way to keep green tea fresh once the packet has been opened in summer?"
	assert.Equal(t, "bob mentioned you in “"+ordinary+"”", mention("en", ordinary))
	assert.Equal(t, "bob mentioned you in “"+strings.Repeat("a", 119)+"…”", mention("en", strings.Repeat("a", 200)))
}

func TestDeclaredSentences(t *testing.T) {
	catalog := newCatalog(t, "", map[string]text.Wording{
		"badge":    {Text: byLanguage{"en": "You earned the {badge} badge", "zh_cn": "你获得了{badge}徽章", "zh-TW": "你獲得了{badge}徽章"}},
		"message":  {Text: byLanguage{"en": "{actors} sent you a message"}},
		"featured": {Text: byLanguage{"*": "“{postTitle}” was featured"}},
		"gift":     {Text: byLanguage{"zh-CN": "{actors}送了你礼物"}},
	})
	badge := func(locale, value string) string {
		return catalog.Language(locale).Sentence(text.Facts{Type: "badge", Data: eventData(t, `{"other": "no", "badge": `+value+`}`)})
	}
	for value, want := range map[string]string{
		`"Gold"`: "Gold", `"{other}"`: "{other}", `"<b>\u202e"`: "<b>", `9007199254740993`: "9007199254740993",
		`-1.50`: "-1.50", `true`: "true", `null`: "", `[1]`: "", `{"a": 1}`: "",
	} {
		assert.Equal(t, "You earned the "+want+" badge", badge("en", value))
	}
	assert.Equal(t, "You earned the  badge", catalog.Language().Sentence(text.Facts{Type: "badge"}))
	assert.Equal(t, "你获得了 Gold 徽章", badge("zh", `"Gold"`))
	assert.Equal(t, "你获得了金牌徽章", badge("zh-SG", `"金牌"`))
	assert.Equal(t, "你獲得了金牌徽章", badge("zh-HK", `"金牌"`))

	english, chinese := catalog.Language("en"), catalog.Language("zh-CN")
	assert.Equal(t, "ann and bob sent you a message", chinese.Sentence(text.Facts{Type: "message", Actors: people("ann", "bob"), ActorCount: 2}))
	assert.Equal(t, "Someone sent you a message", english.Sentence(text.Facts{Type: "message"}))
	assert.Equal(t, "有人送了你礼物", english.Sentence(text.Facts{Type: "gift"}))
	assert.Equal(t, "“Tea” was featured", chinese.Sentence(text.Facts{Type: "featured", PostTitle: "Tea"}))
	assert.Equal(t, "“Untitled” was featured", english.Sentence(text.Facts{Type: "featured"}))
}

func TestRewordedBuiltInTypes(t *testing.T) {
	catalog := newCatalog(t, "", map[string]text.Wording{
		"like":         {Text: byLanguage{"en": "{actors} upvoted you in “{postTitle}”"}},
		"follow":       {Text: byLanguage{"*": "+ {actors}"}},
		"announcement": {Text: byLanguage{"en": "News from the team"}},
	})
	english, chinese := catalog.Language("en"), catalog.Language("zh")
	like := text.Facts{Type: "like", Actors: people("bob"), PostTitle: "Tea"}
	assert.Equal(t, "bob upvoted you in “Tea”", english.Sentence(like))
	assert.Equal(t, "bob 赞了你的帖子《Tea》", chinese.Sentence(like))
	like.PostTitle = ""
	assert.Equal(t, "bob liked your post", english.Sentence(like))
	assert.Equal(t, "+ bob", chinese.Sentence(text.Facts{Type: "follow", Actors: people("bob")}))
	assert.Equal(t, "News from the team", english.Sentence(text.Facts{Type: "announcement"}))
}

func TestURLValuesStayInTheirPlace(t *testing.T) {
	for _, c := range []struct{ template, data, want string }{
		{"/badges/{a}", `{"a": "gold star"}`, "/badges/gold%20star"},
		{"/badges/{a}", `{"a": "../x?y=1#z\\"}`, "/badges/..%2Fx%3Fy%3D1%23z%5C"},
		{"/badges/{a}", `{"a": "%2e%2e"}`, "/badges/%252e%252e"},
		{"/badges/{a}", `{"a": "{b}", "b": "no"}`, "/badges/%7Bb%7D"},
		{"/badges/{a}/info", `{"a": ".."}`, ""},
		{"/badges/{a}", `{"a": "."}`, ""},
		{"/badges/{a}{b}/info", `{"a": ".", "b": "."}`, ""},
		{"/badges/%2E{a}/info", `{"a": "."}`, ""},
		{"/{a}/{b}", `{"b": "other.example"}`, ""},
		{"/badges/{a}", `{}`, ""},
		{"/badges/n{a}/", `{}`, "/badges/n/"},
		{"https://forum.example/m?id={a}&b={b}#{a}", `{"a": "1&admin=1"}`, "https://forum.example/m?id=1%26admin%3D1&b=#1%26admin%3D1"},
		{"/search?q={postTitle}&by={actors}", `{"postTitle": "no"}`, "/search?q=Tea%20%26%20cake&by=bob%2C112"},
	} {
		catalog := newCatalog(t, "", map[string]text.Wording{"badge": {URL: c.template}})
		link, declared := catalog.URL(text.Facts{Type: "badge", PostTitle: "Tea & cake", Actors: people("bob", ""), Data: eventData(t, c.data)})
		assert.True(t, declared)
		assert.Equal(t, c.want, link, "%s with %s", c.template, c.data)
	}
	_, declared := newCatalog(t, "", nil).URL(text.Facts{Type: "like"})
	assert.False(t, declared)
}

func FuzzURLKeepsItsShape(f *testing.F) {
	catalog := newCatalog(f, "", map[string]text.Wording{"badge": {URL: "/{a}/{b}{a}/end?q={b}"}})
	f.Add("gold", "1")
	f.Add(".", "/?&#")
	f.Fuzz(func(t *testing.T, a, b string) {
		object, err := json.Marshal(map[string]string{"a": a, "b": b})
		require.NoError(t, err)
		link, _ := catalog.URL(text.Facts{Type: "badge", Data: eventData(t, string(object))})
		if link == "" {
			require.Contains(t, []string{"", ".", ".."}, a)
			return
		}
		parsed, err := url.Parse(link)
		require.NoError(t, err)
		assert.Empty(t, parsed.Scheme+parsed.Host+parsed.Fragment)
		assert.Equal(t, 3, strings.Count(path.Clean(parsed.EscapedPath()), "/"))
		assert.Len(t, parsed.Query(), 1)
	})
}
