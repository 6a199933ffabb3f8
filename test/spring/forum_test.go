//go:build integration

package spring_test

import (
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"tidings/configs"
	"tidings/internal/testenv"
	"tidings/internal/testenv/servers"
)

// forum is the Java forum with its data. Its Redis is private, because its keys take no prefix.
type forum struct {
	t     *testing.T
	addr  string
	url   string
	mysql *mysql.Config
	redis *servers.RedisServer
}

// newForum loads the forum's data, and does not start it.
func newForum(t *testing.T) *forum {
	t.Helper()
	dsn, err := mysql.ParseDSN(testenv.MySQLDSN(t))
	require.NoError(t, err)
	f := &forum{t: t, addr: servers.FreeAddr(t), mysql: dsn, redis: servers.Redis(t)}
	f.url = "http://" + f.addr + "/community"

	for file, client := range map[string][]string{
		"testdata/community.sql":   append(f.mysqlClient(), "--default-character-set=utf8mb4", dsn.DBName),
		"testdata/community.redis": f.redisClient(),
	} {
		load := exec.CommandContext(t.Context(), client[0], client[1:]...)
		load.Stdin = strings.NewReader(readFile(t, file))
		out, err := load.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	return f
}

func (f *forum) mysqlClient() []string {
	host, port, _ := net.SplitHostPort(f.mysql.Addr)
	return []string{servers.Bin(f.t, "mysql"), "--host=" + host, "--port=" + port, "--user=" + f.mysql.User, "--password=" + f.mysql.Passwd}
}

func (f *forum) redisClient() []string {
	return []string{servers.Bin(f.t, "redis-cli"), "-u", f.redis.URL}
}

// start runs the forum until the test ends, with the variables added to its environment.
func (f *forum) start(boot string, cfg configs.Config, tidingsURL string, variables ...string) {
	f.t.Helper()
	host, port, _ := net.SplitHostPort(f.addr)
	command := java(f.t.Context(), f.t, boot, cfg, "forum.Forum",
		"--server.address="+host, "--server.port="+port, "--tidings.url="+tidingsURL,
		"--spring.datasource.url=jdbc:mysql://"+f.mysql.Addr+"/"+f.mysql.DBName,
		"--spring.datasource.username="+f.mysql.User, "--spring.datasource.password="+f.mysql.Passwd,
		"--spring.redis.url="+f.redis.URL, "--spring.data.redis.url="+f.redis.URL)
	command.Env = append(command.Env, variables...)
	serve(f.t, command, f.url+"/login")
}

// serve starts a server whose command ends with the test's context, and waits until it answers at the URL.
func serve(t *testing.T, command *exec.Cmd, url string) {
	t.Helper()
	output := t.Output()
	command.Stdout, command.Stderr = output, output
	require.NoError(t, command.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = command.Wait() // It is killed at the end.
	}()
	t.Cleanup(func() { <-exited })

	for timeout := time.After(patience); ; {
		if response, err := http.Get(url); err == nil {
			require.NoError(t, response.Body.Close())
			return
		}
		select {
		case <-exited:
			require.FailNow(t, "the server exited", url)
		case <-timeout:
			require.FailNow(t, "the server did not start", url)
		case <-time.After(pollInterval):
		}
	}
}

// visitor calls the forum with a session of their own.
type visitor struct {
	forum *forum
	http  *http.Client
}

func (f *forum) visit() visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(f.t, err)
	return visitor{forum: f, http: &http.Client{Jar: jar, Timeout: patience}}
}

func (f *forum) signIn(username string) visitor {
	f.t.Helper()
	v := f.visit()
	require.Contains(f.t, v.post("/login", "password=secret&username="+url.QueryEscape(username)), "Home")
	return v
}

func (v visitor) send(method, path string, header http.Header, body string) (*http.Response, string) {
	t := v.forum.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, v.forum.url+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header = header
	response, err := v.http.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response, string(content)
}

func (v visitor) get(path string) (*http.Response, string) {
	v.forum.t.Helper()
	return v.send(http.MethodGet, path, http.Header{}, "")
}

var csrfField = regexp.MustCompile(`name="_csrf" value="([^"]+)"`)

// post sends a form with the session's CSRF token, and must succeed.
func (v visitor) post(path, form string) string {
	t := v.forum.t
	t.Helper()
	_, page := v.get("/index")
	csrf := csrfField.FindStringSubmatch(page)
	require.NotNil(t, csrf, page)
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	response, body := v.send(http.MethodPost, path, header, form+"&_csrf="+url.QueryEscape(csrf[1]))
	require.Equal(t, http.StatusOK, response.StatusCode, body)
	return body
}
