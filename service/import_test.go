package service_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/transfer"
)

// oldForum has a deleted top-level comment (5), a deleted reply (7), a deleted comment with no replies
// (20), and a reply whose parent has no line (9).
const oldForum = `{"kind":"user","id":1,"username":"ann","createdAt":"2024-03-01T00:00:00Z"}
{"kind":"user","id":2,"username":"小明","audiences":["staff"],"suspended":true,"createdAt":"2024-03-01T00:00:00Z"}
{"kind":"post","id":1,"authorId":1,"title":"<Hello>","locked":true,"createdAt":"2024-03-02T00:00:00Z"}
{"kind":"comment","id":5,"postId":1,"deleted":true,"createdAt":"2024-03-03T00:00:00Z"}
{"kind":"comment","id":20,"postId":1,"deleted":true,"createdAt":"2024-03-03T00:00:00Z"}
{"kind":"comment","id":6,"postId":1,"authorId":1,"parentId":5,"content":"谢谢@小明","createdAt":"2024-03-04T00:00:00Z","editedAt":"2024-03-05T00:00:00Z"}
{"kind":"comment","id":7,"postId":1,"parentId":6,"deleted":true,"createdAt":"2024-03-05T00:00:00Z"}
{"kind":"comment","id":8,"postId":1,"authorId":2,"parentId":7,"content":"@ann","mentionIds":[],"createdAt":"2024-03-06T00:00:00Z"}
{"kind":"comment","id":9,"postId":1,"authorId":77,"parentId":4,"rootId":5,"replyToId":2,"content":"x","createdAt":"2024-03-07T00:00:00Z"}
{"kind":"like","userId":2,"postId":1,"createdAt":"2024-03-08T00:00:00Z"}
{"kind":"like","userId":88,"entityType":2,"entityId":6,"createdAt":"2024-03-08T00:00:00Z"}
{"kind":"follow","followerId":2,"followeeId":1,"createdAt":"2024-03-09T00:00:00Z"}
`

// load imports a file from a pipe, having checked that a dry run foretells the outcome and stores nothing.
func (f *site) load(file string) (transfer.ImportResult, map[int64]string) {
	return f.loadWith(transfer.ImportOptions{}, file)
}

func (f *site) loadWith(opts transfer.ImportOptions, file string) (transfer.ImportResult, map[int64]string) {
	run := func(dry bool) (transfer.ImportResult, map[int64]string) {
		rejected := map[int64]string{}
		opts.DryRun, opts.Reject = dry, func(line int64, reason error) { rejected[line] = reason.Error() }
		return must(transfer.Import(f.ctx, f.store, io.MultiReader(strings.NewReader(file)), opts)), rejected
	}
	before := f.export()
	foretold, foretoldRejected := run(true)
	require.Equal(f.t, before, f.export())
	result, rejected := run(false)
	require.Equal(f.t, foretold, result)
	require.Equal(f.t, foretoldRejected, rejected)
	f.exact()
	return result, rejected
}

func (f *site) export() string {
	var out strings.Builder
	f.ok(transfer.Export(f.ctx, f.store, &out))
	return out.String()
}

var forumKinds = []string{"user", "post", "comment", "like", "follow"}

// linesOf returns those of an export's lines that are of the kinds.
func linesOf(file string, kinds ...string) (lines []string) {
	for line := range strings.Lines(file) {
		if slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(line, `{"kind":"`+kind+`"`) }) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (f *site) exact() { require.Empty(f.t, must(f.Check(f.ctx, false)).Drift) }

func TestImportKeepsHistoryAndTellsNobody(t *testing.T) {
	f := emptySite(t)
	result, rejected := f.load(oldForum)
	require.Empty(t, rejected)
	assert.Equal(t, transfer.ImportResult{Added: 12}, result)
	assert.Empty(t, f.take())

	post := must(f.Post(f.ctx, backend, 1))
	assert.Equal(t, []int64{1, 3}, []int64{post.LikeCount, post.CommentCount})
	assert.Equal(t, "2024-03-07", post.LastCommentAt.Std().Format("2006-01-02"))
	assert.EqualValues(t, 2, must(f.User(f.ctx, backend, ann)).LikesReceived)
	thread := decoded(f.Comments(f.ctx, backend, 1, forum.ThreadQuery{Paging: service.Paging{Limit: 20}})).Items
	require.Len(t, thread, 1)
	assert.True(t, thread[0].Deleted)
	assert.Len(t, thread[0].Replies, 3)

	result, _ = f.load(oldForum)
	assert.Equal(t, transfer.ImportResult{Present: 10, Deleted: 2}, result)

	f.ok(f.PutPost(f.ctx, backend, 1, forum.PostInput{Locked: model.Some(false)}))
	f.edit(ann, 6, "谢谢@小明!")
	f.settle()
	assert.Empty(t, f.items(bob), "the imported text mentioned him already")
	assert.EqualValues(t, 21, f.say(ann, 0, "new"))
}

func TestFilesAsPeopleSaveThemImportAlike(t *testing.T) {
	clean := emptySite(t)
	clean.load(oldForum)
	lines := strings.SplitAfter(oldForum, "\n")
	for name, file := range map[string]string{
		"BOM, CRLF and blank lines": "\uFEFF" + strings.ReplaceAll(oldForum, "\n", "\r\n \r\n"),
		"UTF-16":                    must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(oldForum)),
		"letter case":               strings.NewReplacer(`"like"`, `"LIKE"`, `"kind":"post"`, `"Kind":"Post"`).Replace(strings.TrimSpace(oldForum)),
		"kinds out of order":        strings.Join(slices.Concat(lines[9:], lines[5:9], lines[3:5], lines[2:3], lines[:2]), ""),
		"an export":                 clean.export(),
	} {
		t.Run(name, func(t *testing.T) {
			f := emptySite(t)
			_, rejected := f.load(file)
			assert.Empty(t, rejected)
			assert.Equal(t, clean.export(), f.export())
		})
	}
}

func TestABadLineCostsOnlyItself(t *testing.T) {
	f := newSite(t)
	f.say(bob, 0, "the live comment 1")
	cases := [][2]string{
		{`{"kind":"user","id":9,"username":"ANN"}`, "user 1 has the username"},
		{`{"kind":"user","id":10,"username":"eve"}`, ""},
		{`{"kind":"user","id":11,"username":"Eve"}`, "user 10 has the username"},
		{`{"kind":"post","id":2,"authorId":1,"title":"t","audiences":["staff"]}`, `"audiences" is not a field`},
		{`{"kind":"like","userId":1,"postId":2}`, "post 2 is not in the database"},
		{`{"kind":"post","id":3,"authorId":1,"title":"t","url":"javascript:x"}`, "url must be"},
		{`{"kind":"comment","id":1,"postId":1,"authorId":3,"content":"x"}`, "another comment has the id 1"},
		{`{"kind":"comment","id":2,"postId":1,"authorId":3,"parentId":1,"content":"x"}`, "comment 1 was rejected"},
		{`{"kind":"like","userId":1,"commentId":1}`, "comment 1 was rejected"},
		{`{"kind":"comment","id":3,"postId":1,"authorId":3,"parentId":50,"content":"x"}`, "give rootId"},
		{`{"kind":"comment","id":4,"postId":1,"authorId":3,"rootId":50,"content":"x"}`, "comment 50 is missing"},
		{`{"kind":"comment","id":9000,"postId":1,"authorId":3}`, "content is required"},
		{`{"kind":"like","userId":1,"postId":1,"commentId":1}`, "exactly one"},
		{`{"kind":"follow","followerId":1,"followeeId":1}`, "themselves"},
		{`{"kind":"follow","followerId":1,"followeeId":99}`, "user 99"},
		{`{"kind":"vote"}`, "kind is"},
		{`{"kind":"like"`, "not valid JSON"},
		{"{\"kind\":\"\xd0\xa1\xc3\xf7\"}", "not UTF-8"},
		{strings.Repeat("x", 3<<20), "over 1 MiB"},
		{`{"kind":"follow","followerId":1,"followeeId":10}`, ""},
	}
	var file strings.Builder
	for _, c := range cases {
		file.WriteString(c[0] + "\n")
	}
	result, rejected := f.load(file.String())
	assert.Equal(t, transfer.ImportResult{Added: 2, Rejected: int64(len(cases) - 2)}, result)
	for i, c := range cases {
		assert.Contains(t, rejected[int64(i+1)], c[1], "line %d", i+1)
	}
	assert.EqualValues(t, 5, f.say(bob, 0, "next"), "an invalid line reserves no id")
}

func TestWhatWasDeletedIsNeitherExportedNorImportedAgain(t *testing.T) {
	f := newSite(t)
	f.publish(2, bob, forum.PostInput{})
	root := f.say(cat, 0, "by cat")
	f.like(cat, model.EntityComment.Of(f.say(bob, root, "a reply")), true)
	f.like(bob, model.EntityComment.Of(root), true)
	f.like(ann, model.EntityPost.Of(2), true)
	f.follow(cat, ann, true)
	doomed := must(f.AddComment(f.ctx, as(ann), 2, forum.CommentInput{CommentText: forum.CommentText{Content: "x"}}))
	f.like(bob, model.EntityComment.Of(doomed.ID), true)
	old := f.export()

	f.ok(nil, f.DeleteUser(f.ctx, backend, cat))
	f.ok(nil, f.DeletePost(f.ctx, backend, 2))
	pending := f.export()
	f.exact()
	f.settle()
	settled := f.export()
	assert.Equal(t, linesOf(pending, forumKinds...), linesOf(settled, forumKinds...), "an export does not wait for the background")

	result, _ := f.load(old)
	assert.Zero(t, result.Added+result.Rejected)
	assert.Equal(t, settled, f.export())
	other := emptySite(t)
	other.load(pending)
	assert.Equal(t, pending, other.export())
}

func TestALongImportBesideLiveComments(t *testing.T) {
	f := newSite(t)
	var file strings.Builder
	for i := 1; i <= 4500; i++ {
		fmt.Fprintf(&file, `{"kind":"like","userId":%d,"commentId":%d}`+"\n", i, i%3+1)
	}
	for i := 1; i <= 3; i++ {
		fmt.Fprintf(&file, `{"kind":"comment","id":%d,"postId":1,"authorId":2,"parentId":%s,"content":"x"}`+"\n", i, must(model.ID(i-1).MarshalJSON()))
	}
	result := must(transfer.Import(f.ctx, f.store, strings.NewReader(file.String()), transfer.ImportOptions{
		Progress: func(int64, int64) { assert.Greater(t, f.say(cat, 0, "live"), model.ID(3)) },
	}))
	assert.Equal(t, transfer.ImportResult{Added: 4503}, result)
	assert.Equal(t, 4500, strings.Count(f.export(), `"like"`))
	f.exact()
}
