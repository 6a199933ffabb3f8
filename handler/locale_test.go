package handler_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"tidings/handler"
	"tidings/service/text"
)

func TestPhrasesArePublicAndCacheable(t *testing.T) {
	t.Parallel()
	visitor := newScene(t).visitor().with("Origin", "https://unlisted.example").with("Accept-Language", "zh-CN")
	const path = handler.Prefix + "/phrases?lang="

	var bell text.Bell
	reply := visitor.Send(http.MethodGet, path+"zh_TW", nil)
	reply.Into(&bell)
	assert.Equal(t, "zh-CN", bell.Lang)
	assert.Equal(t, "屏蔽 {name}", bell.Phrases["muteUser"]["other"])
	assert.Equal(t, "*", reply.Header.Get("Access-Control-Allow-Origin"))

	cached := visitor.with("If-None-Match", reply.Header.Get("ETag"))
	assert.Equal(t, http.StatusNotModified, cached.Send(http.MethodGet, path+"zh_TW", nil).Status)
	cached.Send(http.MethodGet, path+"not+a+language", nil).Into(&bell)
	assert.Equal(t, "en", bell.Lang, "a header must not choose what a shared cache keeps for the URL")
}
