package service_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/transfer"
)

// loadAll imports lines that must all be accepted.
func (f *site) loadAll(lines ...string) transfer.ImportResult {
	result, rejected := f.load(strings.Join(lines, "\n"))
	require.Empty(f.t, rejected)
	return result
}

func (f *site) threadOf(caller service.Caller, post model.ID) []forum.Comment {
	return decoded(f.Comments(f.ctx, caller, post, forum.ThreadQuery{Paging: service.Paging{Limit: 50}})).Items
}

func TestADumpWritesNoneAndSwitchesAsNumbers(t *testing.T) {
	f := emptySite(t)
	f.loadAll(
		`{"kind":"user","id":1,"username":"ann","suspended":1,"approved":"0"}`,
		`{"kind":"post","id":1,"authorId":1,"title":"","locked":1,"hidden":0}`,
		`{"kind":"comment","id":1,"postId":1,"authorId":2,"parentId":0,"rootId":"0","replyToId":0,"content":"a","deleted":0,"pinned":1}`,
		`{"kind":"comment","id":2,"postId":1,"authorId":3,"parentId":1,"replyToId":0,"content":"b","state":"pending","notified":1}`,
		`{"kind":"comment","id":3,"postId":1,"authorId":3,"parentId":0,"content":"c","deleted":1}`,
		`{"kind":"like","userId":1,"postId":0,"commentId":1}`,
	)
	assert.True(t, must(f.User(f.ctx, backend, ann)).Suspended)
	assert.True(t, must(f.Post(f.ctx, backend, 1)).Locked)
	thread := f.threadOf(backend, 1)
	require.Len(t, thread, 1)
	assert.True(t, thread[0].Pinned)
	assert.EqualValues(t, 1, thread[0].LikeCount)
	require.Len(t, thread[0].Replies, 1)
	assert.Nil(t, thread[0].Replies[0].ReplyTo)
	assert.Contains(t, f.export(), `"notified":true`)

	f.ok(f.PutPost(f.ctx, backend, 1, forum.PostInput{Locked: model.Some(false)}))
	assert.Equal(t, "missing_field", codeOf(failure(f.PutPost(f.ctx, backend, 1, forum.PostInput{Title: model.Some("")}))))
}

func TestAGuestsCommentsListCountAndTakeReplies(t *testing.T) {
	f := newSite(t)
	f.loadAll(
		`{"kind":"post","id":2,"authorId":0,"title":"By a guest"}`,
		`{"kind":"comment","id":1,"postId":1,"authorId":0,"content":"hello"}`,
		`{"kind":"comment","id":2,"postId":1,"authorId":null,"parentId":1,"content":"again"}`,
		`{"kind":"comment","id":3,"postId":1,"authorId":0,"content":"spam","state":"hidden"}`,
		`{"kind":"comment","id":4,"postId":1,"authorId":0,"content":"waiting","state":"pending"}`,
		`{"kind":"like","userId":3,"commentId":1}`,
	)
	visitor := service.Caller{}
	thread := f.threadOf(visitor, 1)
	require.Len(t, thread, 1, "a visitor is not the author of a guest's hidden comment")
	assert.Nil(t, thread[0].Author)
	assert.Equal(t, []int64{1, 1}, []int64{thread[0].ReplyCount, thread[0].LikeCount})
	assert.Equal(t, "comment_not_found", codeOf(failure(f.Comment(f.ctx, visitor, 3))))
	assert.Equal(t, "not_author", codeOf(f.DeleteComment(f.ctx, visitor, 1)))
	assert.Equal(t, model.LevelNormal, must(f.Post(f.ctx, visitor, 2)).Subscription)

	f.say(bob, 1, "welcome")
	f.like(bob, model.EntityComment.Of(1), true)
	f.like(bob, model.EntityPost.Of(2), true)
	f.like(bob, model.EntityPost.Of(2), false)
	f.ok(f.AddComment(f.ctx, as(bob), 2, forum.CommentInput{CommentText: forum.CommentText{Content: "hi"}}))
	f.ok(f.Report(f.ctx, as(bob), 1, forum.ReportInput{Reason: "rude"}))
	f.setState(4, model.CommentVisible)
	f.ok(nil, f.DeleteComment(f.ctx, backend, 2))
	f.settle()
	f.expect(ann, "comment p1 c4", "comment p1 c5 by [2]")
	assert.Equal(t, "Someone commented on “Post 1”", f.items(ann)[0].Text)
	assert.EqualValues(t, 3, must(f.Post(f.ctx, backend, 1)).CommentCount)
	assert.Zero(t, f.count("inboxes WHERE user_id = 0")+f.count("users WHERE id = 0"))
	f.exact()

	moved := emptySite(t)
	moved.loadAll(f.export())
	assert.Equal(t, f.export(), moved.export())
}

func TestTwoCommentsWithOneIDAreAReject(t *testing.T) {
	const first = `{"kind":"comment","id":7,"postId":1,"authorId":2,"content":"one","createdAt":1709965800}`
	for name, second := range map[string]string{
		"another text":   strings.Replace(first, "one", "two", 1),
		"another author": strings.Replace(first, `"authorId":2`, `"authorId":3`, 1),
		"another date":   strings.Replace(first, "5800", "5801", 1),
		"a reply":        strings.Replace(first, `"id":7`, `"id":7,"parentId":6`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			f := newSite(t)
			f.loadAll(`{"kind":"comment","id":6,"postId":1,"authorId":2,"content":"root"}`)
			for range 2 { // The first comment is in the same file, and then in the database.
				_, rejected := f.load(first + "\n" + second + "\n" + first)
				require.Len(t, rejected, 1)
				assert.Contains(t, rejected[2], "another comment has the id 7")
			}
		})
	}

	f := newSite(t)
	f.loadAll(first)
	f.edit(bob, 7, "edited since")
	assert.Equal(t, transfer.ImportResult{Present: 1}, f.loadAll(first))
	_, rejected := f.load(`{"kind":"comment","id":8,"postId":1,"deleted":true,"createdAt":1709965700}` + "\n" + strings.Replace(first, `"id":7`, `"id":8`, 1))
	assert.Contains(t, rejected[2], "another comment has the id 8")
}

func TestARejectionNamesItsField(t *testing.T) {
	f := newSite(t)
	const notification = `{"kind":"notification","id":1,"userId":1,"createdAt":1709965800,`
	for line, want := range map[string]string{
		`{"kind":"comment","id":1,"postId":1,"authorId":1,"parentId":"x","content":"a"}`:        `parentId: "x" is not an id`,
		`{"kind":"comment","id":0,"postId":1,"authorId":1,"content":"a"}`:                       `id: "0" is not an id`,
		`{"kind":"comment","id":1,"postId":1,"authorId":-1,"content":"a"}`:                      `authorId: "-1" is not an id`,
		`{"kind":"comment","id":1,"postId":1,"content":"a"}`:                                    "authorId is required",
		`{"kind":"comment","id":1,"postId":1,"authorId":1,"content":"a","mentionIds":[0]}`:      "mentionIds:",
		`{"kind":"comment","id":1,"postId":9,"authorId":1,"content":"a"}`:                       "postId: post 9",
		`{"kind":"post","id":2,"authorId":1,"locked":2}`:                                        `locked: "2" is not true`,
		`{"kind":"post","id":2,"authorId":1,"title":5}`:                                         "title cannot be a JSON number",
		`{"kind":"subscription","userId":1,"postId":1,"level":"loud"}`:                          "level must be",
		`{"kind":"preferences","userId":1,"types":{"like":{"a=1;b":true}}}`:                     "types.like has the name",
		`{"kind":"counters","lastActionAt":"yesterday"}`:                                        "lastActionAt must be RFC 3339",
		`{"kind":"counters","lastActionAt":"2999-01-01T00:00:00Z"}`:                             "lastActionAt 2999",
		`{"kind":"item","userId":1,"id":5,"seq":1,"type":"like","subjectKind":1,"subjectId":1}`: "its inbox line is missing",
		`{"kind":"notification","id":1,"userId":1,"type":"follow","actorId":2}`:                 "createdAt is required",
		notification + `"type":"like","entityType":1,"entityId":1}`:                             "actorId is required",
		notification + `"type":"like","actorId":2,"entityType":3,"entityId":1}`:                 "entityType must be",
		notification + `"type":"like","actorId":2,"entityType":1}`:                              "entityId is required",
		notification + `"type":"unlike","actorId":2}`:                                           "is not a notification type",
		notification + `"type":"announcement"}`:                                                 "type cannot be",
		notification + `"type":"follow","actorId":2,"read":2}`:                                  "read:",
		notification + `"type":"follow","actorId":2,"commentSource":"ours"}`:                    "commentSource is",
	} {
		_, rejected := f.load(line)
		assert.Contains(t, rejected[1], want, line)
	}
}

func TestAFileInAnotherFormatGetsOneMessage(t *testing.T) {
	f := emptySite(t)
	const user = `{"kind":"user","id":1,"username":"ann"}`
	array := "[" + strings.Repeat(user+",", 2000) + user + "]"
	for name, file := range map[string]string{
		"SQL":               "-- MySQL dump\n" + strings.Repeat("INSERT INTO `user` VALUES (1,'ann');\n", 2000),
		"CSV":               "kind,id,username\n" + strings.Repeat("user,1,ann\n", 2000),
		"an indented array": string(must(json.MarshalIndent(json.RawMessage(array), "", "  "))),
		"an array in lines": strings.NewReplacer("[", "[\n", "},", "},\n", "]", "\n]").Replace(array),
		"an array":          array,
	} {
		result, err := transfer.Import(f.ctx, f.store, strings.NewReader(file), transfer.ImportOptions{})
		assert.Equal(t, "not_json_lines", codeOf(err), name)
		assert.Zero(t, result, name)
	}
	assert.Empty(t, f.export())
}

func TestADeeplyNestedCommentIsKeptAtABoundedCost(t *testing.T) {
	f := newSite(t)
	var lines []string
	for i, opener := range []string{">", "> ", "- ", "1. ", "> - "} {
		content := strings.Repeat(opener, 9990/len(opener)) + " @bob"
		lines = append(lines,
			fmt.Sprintf(`{"kind":"comment","id":%d,"postId":1,"authorId":1,"content":%q}`, 2*i+1, content),
			fmt.Sprintf(`{"kind":"comment","id":%d,"postId":1,"authorId":1,"content":%q,"mentionIds":[3]}`, 2*i+2, content))
	}
	file := strings.Join(lines, "\n")

	// Unlike time, the bytes allocated measure the work done whatever the machine's load.
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := must(transfer.Import(f.ctx, f.store, strings.NewReader(file), transfer.ImportOptions{}))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20))

	assert.Equal(t, transfer.ImportResult{Added: int64(len(lines))}, result)
	for _, comment := range f.threadOf(backend, 1) {
		if comment.ID%2 == 1 {
			assert.Empty(t, comment.Mentions)
		} else {
			require.Len(t, comment.Mentions, 1)
			assert.Equal(t, cat, comment.Mentions[0].ID)
		}
	}
}

func TestAnExportOfTheFirstReleaseImportsWhole(t *testing.T) {
	f := emptySite(t)
	file := string(must(os.ReadFile("testdata/export_format1.jsonl")))
	assert.Equal(t, transfer.ImportResult{Added: int64(strings.Count(file, "\n"))}, f.loadAll(file))

	now := linesOf(f.export(), forumKinds...)
	for i, line := range linesOf(file, forumKinds...) {
		var old, kept map[string]any
		f.ok(nil, json.Unmarshal([]byte(line), &old))
		f.ok(nil, json.Unmarshal([]byte(now[i]), &kept))
		assert.Subset(t, kept, old)
	}
}
