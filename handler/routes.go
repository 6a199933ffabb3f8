package handler

import (
	"net/http"

	"tidings/model"
)

// Route is one row of the route table. Nothing is served that is not in it, and each row must say
// who may call it.
type Route struct {
	Method string
	Path   string
	Access Access
	// Status is that of a success, or 0 if the controller writes the response by itself.
	Status     int
	controller controller
}

// Routes returns the route table.
func (h *Handler) Routes() []Route {
	const (
		get, post, put, patch, del       = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
		ok, created, accepted, noContent = http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent
	)
	routes := []Route{
		{get, "/healthz", Anyone, ok, health},
		{get, "/readyz", Anyone, ok, h.readiness},
		{get, "/metrics", Monitor, 0, h.metrics()},
	}
	if !h.opts.API {
		return routes
	}

	forum, inbox := h.opts.Forum, h.opts.Inbox
	for _, route := range []Route{
		{put, "/users/:id", Forum, ok, byIDWithBody(forum.PutUser)},
		{del, "/users/:id", Forum, noContent, removal(forum.DeleteUser)},
		{get, "/users", Reader, ok, byIDs(forum.Users)},
		{get, "/users/:id", Reader, ok, byID(forum.User)},
		{get, "/users/:id/followers", Reader, ok, numberedListByID(forum.Followers)},
		{get, "/users/:id/following", Reader, ok, numberedListByID(forum.Following)},
		{get, "/users/:id/comments", Reader, ok, listByID(forum.CommentsBy)},
		{put, "/users/:id/follow", Participant, ok, toggle(forum.Follow)},
		{del, "/users/:id/follow", Participant, ok, toggle(forum.Follow)},
		{put, "/users/:id/mute", User, ok, toggle(inbox.Mute)},
		{del, "/users/:id/mute", User, ok, toggle(inbox.Mute)},
		{get, "/mutes", User, ok, list(inbox.Mutes)},
		{put, "/users/:id/block", User, ok, toggle(inbox.Block)},
		{del, "/users/:id/block", User, ok, toggle(inbox.Block)},
		{get, "/blocks", User, ok, list(inbox.Blocks)},

		{put, "/posts/:id", Forum, ok, byIDWithBody(forum.PutPost)},
		{del, "/posts/:id", Forum, noContent, removal(forum.DeletePost)},
		{get, "/posts", Reader, ok, byIDs(forum.Posts)},
		{get, "/posts/:id", Reader, ok, byID(forum.Post)},
		{put, "/posts/:id/like", Participant, ok, h.like(model.EntityPost)},
		{del, "/posts/:id/like", Participant, ok, h.like(model.EntityPost)},
		{get, "/posts/:id/likes", Reader, ok, h.likers(model.EntityPost)},
		{get, "/posts/:id/subscription", User, ok, byID(forum.Subscription)},
		{put, "/posts/:id/subscription", User, ok, byIDWithBody(forum.Subscribe)},

		{post, "/posts/:id/comments", Participant, created, byIDWithBody(forum.AddComment)},
		{get, "/posts/:id/comments", Reader, ok, thread(forum.Comments)},
		{get, "/comments/:id/replies", Reader, ok, thread(forum.Replies)},
		{get, "/comments/:id", Reader, ok, byID(forum.Comment)},
		{patch, "/comments/:id", ParticipantOrForum, ok, byIDWithBody(forum.EditComment)},
		{del, "/comments/:id", ParticipantOrForum, noContent, removal(forum.DeleteComment)},
		{put, "/comments/:id/like", Participant, ok, h.like(model.EntityComment)},
		{del, "/comments/:id/like", Participant, ok, h.like(model.EntityComment)},
		{get, "/comments/:id/likes", Reader, ok, h.likers(model.EntityComment)},
		{post, "/comments/:id/reports", Participant, ok, byIDWithBody(forum.Report)},
		{get, "/comments/:id/reports", Forum, ok, listByID(forum.Reports)},
		{del, "/comments/:id/reports", Forum, noContent, removal(forum.ClearReports)},

		{get, "/notifications", User, ok, h.notifications},
		{get, "/notifications/summary", User, ok, plain(inbox.Summary)},
		{get, "/notifications/types", User, ok, plain(inbox.TypeLabels)},
		{get, "/notifications/:id/actors", User, ok, listByID(inbox.Actors)},
		{del, "/notifications/:id", User, noContent, removal(inbox.Dismiss)},
		{post, "/notifications/read", User, ok, withBody(inbox.MarkRead)},
		{post, "/notifications/seen", User, ok, withBody(inbox.MarkSeen)},
		{post, "/notifications/stream-token", User, ok, h.streamToken},
		{get, "/notifications/stream", Listener, 0, h.stream},
		{get, "/preferences", User, ok, plain(inbox.Preferences)},
		{patch, "/preferences", User, ok, withBody(inbox.ChangePreferences)},
		{get, "/channels", User, ok, plain(inbox.Channels)},
		{post, "/push/subscribe", User, noContent, withBodyOnly(inbox.SubscribeToPush)},
		{post, "/push/unsubscribe", User, noContent, withBodyOnly(inbox.UnsubscribeFromPush)},
		{post, "/notifications/:id/opened", PushReader, noContent, h.opened},
		{get, "/phrases", Anyone, 0, h.phrases},

		{post, "/events", Forum, accepted, h.fire},
		{post, "/announcements", Forum, accepted, withBody(inbox.Announce)},
		{get, "/announcements", Forum, ok, list(inbox.Announcements)},
		{get, "/announcements/:id", Forum, ok, byID(inbox.Announcement)},
		{del, "/announcements/:id", Forum, noContent, removal(inbox.Withdraw)},

		{get, "/admin/comments", Forum, ok, h.allComments},
		{get, "/admin/status", Forum, ok, h.status},
		{get, "/admin/overview", Forum, ok, h.overview},
		{get, "/admin/dead-letters", Forum, ok, h.deadLetters},
		{post, "/admin/dead-letters/replay", Forum, ok, h.replayDeadLetters},
		{get, "/admin/dead-letters/:id", Forum, ok, h.deadLetter},
		{post, "/admin/dead-letters/:id/replay", Forum, noContent, h.replayDeadLetter},
		{del, "/admin/dead-letters/:id", Forum, noContent, h.dropDeadLetter},
	} {
		route.Path = Prefix + route.Path
		routes = append(routes, route)
	}

	return append(routes,
		Route{get, "/openapi.yaml", Anyone, 0, openAPIYAML},
		Route{get, "/openapi.json", Anyone, 0, openAPIJSON},
		Route{get, "/inbox.js", Anyone, 0, asset("inbox.js")},
		Route{get, "/comments.js", Anyone, 0, asset("comments.js")},
		Route{get, "/push-worker.js", Anyone, 0, asset("push/worker.js")},
		Route{get, "/unsubscribe", Anyone, 0, h.askToUnsubscribe},
		Route{post, "/unsubscribe", MailReader, 0, h.unsubscribe},
		Route{get, "/docs", Anyone, 0, asset("docs/index.html")},
		Route{get, "/docs/", Anyone, 0, redirect("../docs")},
		Route{get, "/admin", Anyone, 0, asset("admin/index.html")},
		Route{get, "/admin/", Anyone, 0, redirect("../admin")},
		Route{get, "/assets/*file", Anyone, 0, anyAsset},
	)
}
