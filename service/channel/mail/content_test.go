package mail_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/apptest"
	"tidings/internal/mailsink"
	"tidings/internal/wiring"
	"tidings/model"
	"tidings/service/inbox"
)

func TestUsersTextStaysText(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	const encodedWord = "=?utf-8?q?Admin=0D=0ABcc:_x?="
	f.Do("PUT", "/users/2", body{"displayName": encodedWord})
	f.Do("PUT", "/posts/10", body{"title": "<b>{{.Site}}</b>"})
	f.As(2).Comment(10, 0, "`<img src=x onerror=alert(1)>`")
	m := f.only(f.drained())
	assert.Equal(t, f.Inbox(1)[0].Text, m.Subject)
	assert.Contains(t, m.Subject, encodedWord)
	assert.Contains(t, m.Text, "> <img src=x onerror=alert(1)>")
	assert.Contains(t, m.HTML, "&lt;b&gt;{{.Site}}&lt;/b&gt;")
	assert.NotContains(t, m.HTML, "<img")

	f.As(1).Do("PATCH", "/preferences", `{"types":{"announcement":{"email":true}}}`)
	f.Do("POST", "/announcements", body{"title": strings.Repeat("长", 150), "body": "one\r\n.\r\nBcc: x@example.com", "userIds": []int{1}})
	m = f.only(f.drained())
	assert.Equal(t, strings.Repeat("长", 74)+"…", m.Subject)
	assert.Contains(t, m.Text, "> one . Bcc: x@example.com\n")
}

func TestTheLinkShowsAPageAndOneClickUnsubscribes(t *testing.T) {
	f := start(t, mailsink.Handlers{})
	f.Do("PUT", "/users/1", body{"locale": "zh-CN"})
	f.As(2).Comment(10, 0, "hello")
	m := f.only(f.drained())
	assert.Equal(t, "List-Unsubscribe=One-Click", m.Get("List-Unsubscribe-Post"))
	link, ours := strings.CutPrefix(strings.Trim(m.Get("List-Unsubscribe"), "<>"), apptest.PublicURL)
	require.True(t, ours)
	assert.Contains(t, m.Text, link)

	reader := f.With("Authorization", "")
	digest := func() model.DigestFrequency { return apptest.Get[inbox.Preferences](f.As(1), "/preferences").Digest }
	assert.Contains(t, string(reader.Send("GET", link, nil).Body), "退订</button>")
	assert.Contains(t, string(reader.Send("GET", link+"x", nil).Body), "此链接已失效")
	assert.Equal(t, 401, reader.Send("POST", link+"x", "List-Unsubscribe=One-Click").Status)
	assert.Equal(t, model.DigestSoon, digest())

	for range 2 {
		assert.Contains(t, string(reader.Send("POST", link, "List-Unsubscribe=One-Click").Body), "已退订")
	}
	assert.Equal(t, model.DigestNever, digest())
	f.As(2).Comment(10, 0, "hello again")
	assert.Empty(t, f.drained())
}

func TestAForumReplacesATemplateAndAWrongOneStopsTheStart(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "digest.html")
	require.NoError(t, os.WriteFile(file, []byte(`Hi {{.Name}}{{range .Items}}, {{.Type}}: {{.Excerpt}}{{end}}`), 0o600))
	f := start(t, mailsink.Handlers{}, func(cfg *configs.Config) { cfg.Mail.TemplatesDir = dir })
	f.As(2).Comment(10, 0, "1 < 2")
	m := f.only(f.drained())
	assert.Equal(t, "Hi u1, comment: 1 &lt; 2", strings.TrimSpace(m.HTML))
	assert.Contains(t, m.Text, "Unsubscribe: ")

	require.NoError(t, os.WriteFile(file, []byte(`{{range .Items}}{{.Title}}{{end}}`), 0o600))
	_, err := wiring.NewMailWriter(f.App.Config)
	require.Error(t, err)
	assert.Regexp(t, "TIDINGS_MAIL_TEMPLATES_DIR.*digest.html.*Title", err.Error())
}
