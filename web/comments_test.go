//go:build integration

package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"tidings/configs"
	"tidings/internal/testenv/browser"
	"tidings/model"
)

const (
	thread     = "tidings-comments >>> "
	articles   = thread + ".comment"
	contents   = thread + ".content"
	newComment = thread + "[data-kind=comment] "
)

// article selects a comment. What follows it selects something inside.
func article(id model.ID) string { return fmt.Sprintf("%s#comment-%d ", thread, id) }

// openThread returns a tab on the post, once its comments are shown.
func (f *forum) openThread(b *browser.Browser, fragment string) *browser.Page {
	f.t.Helper()
	page := b.Open(f.url + "/thread" + fragment)
	page.WaitCount(thread+".heading", 1)
	return page
}

// write adds a comment, or with a parent a reply.
func (f *forum) write(user, parent model.ID, content string) model.ID {
	f.t.Helper()
	return f.tidings.As(user).Comment(1, parent, content).ID
}

// writeMany adds comments that read "PREFIX 0" and so on.
func (f *forum) writeMany(user, parent model.ID, prefix string, count int) (ids []model.ID) {
	f.t.Helper()
	for i := range count {
		ids = append(ids, f.write(user, parent, fmt.Sprint(prefix, " ", i)))
	}
	return ids
}

func (f *forum) commentCount() any { return f.do(ann, http.MethodGet, "/posts/1", nil)["commentCount"] }

func TestAThreadByKeyboardKeepsTheFocus(t *testing.T) {
	f := newForum(t)
	bobs := f.write(bob, 0, "hello")
	page := f.openThread(browser.Start(t), "")
	focusIsOn := func(selector string) {
		t.Helper()
		page.WaitCount(selector+":focus", 1)
	}

	page.Type(newComment+"textarea", "mine"+kb.Tab+kb.Enter)
	page.WaitExactText(contents, "hello\nmine")
	page.WaitExactText(thread+"h2", "2 comments")
	page.WaitValue(newComment+"textarea", "")
	focusIsOn(newComment + "[name=send]")

	mine := article(bobs + 1)
	page.Click(mine + "[name=edit]")
	page.Press(", edited" + kb.Tab + kb.Tab + kb.Enter)
	page.WaitExactText(mine+".content", "mine, edited")
	page.WaitExactText(mine+".edited", "edited")
	focusIsOn(mine + "[name=edit]")

	page.Press(kb.Tab + kb.Enter)
	focusIsOn(mine + "[name=keep]")
	page.CheckAccessibility()
	page.Press(kb.Escape)
	focusIsOn(mine + "[name=delete]")
	page.Press(kb.Enter + kb.Tab + kb.Enter)
	page.WaitExactText(contents, "hello")
	focusIsOn(thread + ".comment")

	page.Press(kb.Tab + kb.Tab + kb.Tab + kb.Enter)
	page.WaitExactText(article(bobs)+"[aria-pressed=true]", "1")
	page.Press(kb.Tab + kb.Enter + "an answer" + kb.Tab + kb.Tab + kb.Enter)
	page.WaitExactText(thread+".replies .content", "an answer")
	focusIsOn(article(bobs) + "[name=reply]")

	page.Press(kb.Tab + kb.Enter + "rude" + kb.Tab + kb.Tab + kb.Enter)
	page.WaitExactText(article(bobs)+"[name=report]:focus", "Reported")
	assert.Contains(t, string(f.tidings.Do(http.MethodGet, fmt.Sprintf("/comments/%d/reports", bobs), nil).Body), "rude")
}

func TestADoubleClickDeletesOneComment(t *testing.T) {
	f := newForum(t)
	ids := f.writeMany(ann, 0, "mine", 3)
	f.write(bob, ids[1], "a reply")
	page := f.openThread(browser.Start(t), "")

	page.DoubleClick(article(ids[0]) + "[name=delete]")
	page.WaitCount(thread+".confirmation", 1)
	assert.EqualValues(t, 4, f.commentCount())
	page.DoubleClick(thread + "[name=confirm]")
	page.WaitExactText(contents, "mine 1\na reply\nmine 2")
	page.WaitCount(thread+".confirmation", 0)

	page.Click(article(ids[1]) + "[name=delete]")
	page.Click(thread + "[name=confirm]")
	page.WaitExactText(article(ids[1]), "This comment was deleted.")
	page.WaitExactText(contents, "a reply\nmine 2")
	assert.EqualValues(t, 2, f.commentCount())
}

func TestACommentIsPostedOnce(t *testing.T) {
	f := newForum(t)
	page := f.openThread(browser.Start(t), "")
	field, send, problem := newComment+"textarea", newComment+"[name=send]", newComment+".problem"

	page.Type(field, "clicked twice")
	page.DoubleClick(send)
	page.WaitExactText(contents, "clicked twice")
	page.WaitExactText(problem, "")

	f.answersToLose.Store(1)
	page.Type(field, "sent twice")
	page.Click(send)
	page.WaitText(problem, "It is safe to send it again.")
	page.Reload()
	page.Click(send)
	page.WaitValue(field, "")
	page.WaitExactText(contents, "clicked twice\nsent twice")

	f.answersToLose.Store(1)
	page.Type(field, "changed")
	page.Click(send)
	page.WaitText(problem, "It is safe to send it again.")
	page.Type(field, " since")
	page.Click(send)
	page.WaitText(problem, "Your earlier version was posted")
	page.WaitExactText(contents, "clicked twice\nsent twice\nchanged")
	page.WaitValue(field, "changed since")
	assert.EqualValues(t, 3, f.commentCount())
}

func TestDraftsOutliveOtherActionsAReloadAndTheirComment(t *testing.T) {
	f := newForum(t)
	bobs, mine := f.write(bob, 0, "hello"), f.writeMany(ann, 0, "mine", 2)
	page := f.openThread(browser.Start(t), "")
	reply := thread + "[data-kind=reply] textarea"
	draftsAreThere := func() {
		t.Helper()
		page.WaitValue(newComment+"textarea", "a draft")
		page.WaitValue(reply, "half an answer")
	}

	page.Type(newComment+"textarea", "a draft")
	page.Click(article(bobs) + "[name=reply]")
	page.Press("half an answer")
	page.Click(article(mine[0]) + "[name=edit]")
	page.Press("!")
	page.Click(article(mine[0]) + "[name=send]")
	page.Click(article(mine[1]) + "[name=delete]")
	page.Click(thread + "[name=confirm]")
	page.WaitExactText(contents, "hello\nmine 0!")
	draftsAreThere()

	page.Reload()
	draftsAreThere()

	f.signedIn.Store(cat)
	page.Reload()
	page.WaitValue(newComment+"textarea", "")
	page.WaitCount(reply, 0)

	f.signedIn.Store(ann)
	page.Reload()
	draftsAreThere()
	f.tidings.Do(http.MethodDelete, fmt.Sprint("/comments/", bobs), nil)
	page.Run("thread().refresh()")
	page.WaitExactText(contents, "mine 0!")
	draftsAreThere()
	page.Click(thread + "[data-kind=reply] [name=send]")
	page.WaitText(thread+"[data-kind=reply] .problem", "is gone")
}

func TestOpenPagesAndRepliesStayOpen(t *testing.T) {
	f := newForum(t)
	roots := f.writeMany(ann, 0, "comment", 65)
	f.writeMany(bob, roots[0], "reply", 25)
	page := f.openThread(browser.Start(t), "")
	page.Wait("summary")
	showMore := func(button string, want int) {
		t.Helper()
		page.Click(thread + button)
		page.WaitCount(articles, want)
	}

	page.WaitExactText(thread+".replies [name=more]", "Show all 25 replies")
	showMore(".replies [name=more]", 20+20)
	showMore(".replies [name=more]", 20+25)
	showMore("[name=more]", 40+25)
	showMore("[name=more]", 60+25)

	page.Click(article(roots[59]) + "[name=edit]")
	page.Press("!")
	f.write(cat, roots[0], "a notification brings this")
	page.WaitText(contents, "a notification brings this")
	page.Press("?" + kb.Tab + kb.Tab + kb.Enter)
	page.WaitExactText(article(roots[59])+".content", "comment 59!?")
	page.Run("thread().refresh()")
	page.WaitCount(articles, 60+26)

	// A new comment shows at once, though the last page has not been read, and it stays single.
	page.Type(newComment+"textarea", "the last"+kb.Tab+kb.Enter)
	page.WaitText(contents, "comment 59!?\nthe last")
	showMore("[name=more]", 66+26)
	page.WaitText(contents, "comment 64\nthe last")

	// In the newest order, new comments push none of the open ones out.
	page.Run(`thread().setAttribute("order", "newest")`)
	page.WaitCount(articles, 20)
	f.writeMany(ann, 0, "newer", 3)
	page.Run("thread().refresh()")
	page.WaitText(contents, "newer 0\nthe last")
	page.WaitCount(article(roots[46]), 1)
}

func TestAnAuthorFindsTheirHeldReplyBehindTheFirstThree(t *testing.T) {
	f := newForum(t)
	root := f.write(bob, 0, "a question")
	f.writeMany(bob, root, "reply", 3)
	f.tidings.Do(http.MethodPatch, "/comments/"+f.write(ann, root, "held back").String(), `{"state":"hidden"}`)
	assert.NotContains(t, string(f.tidings.As(bob).Do(http.MethodGet, "/posts/1/comments", nil).Body), "moreReplies")

	page := f.openThread(browser.Start(t), "")
	page.Click(thread + ".replies [name=more]")
	page.WaitText(contents, "held back")
}

func TestALinkLeadsToOneComment(t *testing.T) {
	f := newForum(t)
	roots := f.writeMany(bob, 0, "comment", 45)
	replies := f.writeMany(cat, roots[30], "reply", 25)
	page := f.openThread(browser.Start(t), fmt.Sprint("#comment-", replies[24]))

	page.WaitExactText(thread+".target:focus .content", "reply 24")
	page.WaitInView(thread + ".target")
	shown := browser.Eval[string](page, `thread().shadowRoot.querySelector(".top-level").textContent`)
	page.Run("thread().refresh()")
	page.WaitExactText(thread+".top-level", shown)
	page.Click(thread + ".replies [name=earlier]")
	page.Click(thread + ".content-area > .paging [name=earlier]")
	page.Click(thread + ".content-area > .paging [name=more]")
	page.WaitCount(articles, 45+25)

	page.Click(article(roots[2]) + ".permalink")
	page.WaitExactText(thread+".target .content", "comment 2")
	page.Run(`location.hash = "#comment-999"`)
	page.WaitExactText(thread+".content-area > .problem", "That comment is no longer here.")
	page.WaitCount(articles, 45+25)
}

func TestLongTextsAreSentOrGetTheLimit(t *testing.T) {
	f := newForum(t)
	page := f.openThread(browser.Start(t), "")
	paste := func(text string) {
		page.Click(newComment + "textarea")
		page.Run(`document.execCommand("selectAll"); document.execCommand("insertText", false, ` + text + `)`)
		page.Click(newComment + "[name=send]")
	}

	paste(`"字".repeat(22000)`)
	page.WaitExactText(newComment+".problem", "That is 22,000 characters, and the limit is 10,000.")
	paste(`"😀".repeat(10000)`)
	page.WaitCount(articles, 1)
}

func TestMentionsAreCompletedAndMarked(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	f := newForum(t)
	f.do(backend, http.MethodPut, "/users/3", object{"username": "小猫", "displayName": markup})
	f.write(cat, 0, markup+" @BOB and @nobody")
	f.signedIn.Store(bob)
	page := f.openThread(browser.Start(t), "")
	field, options := newComment+"textarea", thread+"[role=option] .username"
	page.WaitExactText(contents, markup+" @BOB and @nobody")
	page.WaitExactText(thread+"a.mention[href$='/users/2']", "@BOB")

	page.Type(field, "bob@")
	page.WaitCount(options, 0)
	page.Press(" @")
	page.WaitExactText(options, "@ann\n@小猫")
	page.CheckAccessibility()
	page.Press(kb.ArrowDown + kb.Enter + "@x" + kb.Backspace + "A")
	page.WaitExactText(options, "@ann\n@小猫") // The second has an "a" in its display name.
	page.Press("n")
	page.Click(options)
	page.WaitValue(field, "bob@ @小猫 @ann ")
	page.Press("@" + kb.Escape + kb.Tab + kb.Enter)
	page.WaitExactText(thread+".mention", "@BOB\n@小猫\n@ann")
	page.WaitCount(thread+"img", 0)
}

func TestMarksAndOrder(t *testing.T) {
	f := newForum(t, func(cfg *configs.Config) { cfg.CommentReview = configs.ReviewAll })
	ids := f.writeMany(bob, 0, "comment", 3)
	for i, id := range ids {
		f.do(backend, http.MethodPatch, fmt.Sprint("/comments/", id), object{"state": "visible"})
		f.do(backend, http.MethodPatch, fmt.Sprint("/comments/", id), object{"pinned": i == 1})
	}
	f.do(cat, http.MethodPut, fmt.Sprintf("/comments/%d/like", ids[0]), nil)
	page := f.openThread(browser.Start(t), "")
	sortBy := func(order string) {
		page.Run(`{ const select = thread().shadowRoot.querySelector("select"); select.value = "` + order + `"; select.dispatchEvent(new Event("change")) }`)
	}

	page.WaitExactText(contents, "comment 1\ncomment 0\ncomment 2")
	page.WaitExactText(article(ids[1])+".mark", "Pinned")
	sortBy("newest")
	page.WaitExactText(contents, "comment 1\ncomment 2\ncomment 0")
	sortBy("top")
	page.WaitExactText(contents, "comment 1\ncomment 0\ncomment 2")

	f.failing.Store("/posts/1/comments", true)
	sortBy("oldest")
	page.WaitText(thread+".problem", "can't be reached")
	page.WaitValue(thread+"select", "top")
	f.failing.Clear()

	page.Type(newComment+"textarea", "held"+kb.Tab+kb.Enter)
	page.WaitExactText(article(ids[2]+1)+".mark", "Awaiting review")
	page.WaitExactText(article(ids[2]+1)+"button", "Edit\nDelete")
	for _, scheme := range []string{"light", "dark"} {
		page.SetColorScheme(scheme)
		page.CheckAccessibility()
	}
}

func TestVisitorsAndPostsThatTakeNoComments(t *testing.T) {
	f := newForum(t, func(cfg *configs.Config) { cfg.PublicReads = true })
	f.write(bob, 0, "hello")
	f.signedIn.Store(nobody)
	b := browser.Start(t)
	page := f.openThread(b, "")
	page.WaitExactText(contents, "hello")
	page.WaitExactText(thread+".notice", "Sign in to comment.")
	page.WaitCount(thread+"button", 0)
	page.CheckAccessibility()

	f.signedIn.Store(ann)
	f.do(backend, http.MethodPut, "/posts/1", object{"locked": true})
	page.Reload()
	page.WaitText(thread+".notice", "locked")
	page.WaitCount(thread+":is(textarea, [name=reply])", 0)

	page.Run(`thread().setAttribute("post", "404"); thread().lang = "zh"`)
	page.WaitExactText(thread+".content-area", "此帖不存在或不可见。")

	f.failing.Store("/posts/1", true)
	page.Run(`thread().setAttribute("post", "1")`)
	page.WaitText(thread+".failure", "评论加载失败")
	f.failing.Clear()
	page.Click(thread + "[name=retry]")
	page.WaitExactText(contents, "hello")

	closed := newForum(t, func(cfg *configs.Config) { cfg.PublicReads = false })
	closed.signedIn.Store(nobody)
	b.Open(closed.url+"/thread").WaitExactText(thread+".content-area", "Sign in to read the comments.")
}
