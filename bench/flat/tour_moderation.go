package flat

import "tidings/service"

// spammedThreadReads read a thread in which nearly all comments are hidden, as each kind of reader.
func (s Size) spammedThreadReads() (stops []Stop) {
	// These are visible, and an eighth of the way into the top level and into the replies.
	visibleAfter := func(n int64) int64 { return s.spammed() + s.visibleAmong(n)*s.visibleEvery() }
	comment, reply := visibleAfter(s.Thread/16), visibleAfter(s.Thread/2+s.Thread/16)

	for _, who := range []struct {
		name string
		user any
	}{{"a stranger", reader}, {"their author", spammer}, {"the forum", ""}} {
		visit := func(route string, id any, variant string) Stop {
			return at(route, id).as(who.user).named(variant + "among hidden comments, as " + who.name)
		}
		thread := func(variant string) Stop { return visit("GET /posts/:id/comments", spammedPost, variant).page() }
		replies := func(variant string) Stop { return visit("GET /comments/:id/replies", s.spammed(), variant).page() }
		stops = append(stops,
			thread(""),
			thread("deep page ").query("cursor=%s", service.CursorOf(0, comment)),
			thread("newest ").query("order=newest"),
			thread("most liked ").query("order=top"),
			thread("around ").query("around=%d", comment),
			replies(""),
			replies("newest ").query("order=newest"),
			replies("around ").query("around=%d", reply),
			visit("GET /users/:id/comments", spammer, ""),
			visit("GET /posts/:id", spammedPost, ""),
		)
	}
	return stops
}

func (s Size) moderationReads() []Stop {
	all, blocks := at("GET /admin/comments").page(), at("GET /blocks").as(reader).page()
	return []Stop{
		all, all.deep(s.Thread / 2),
		all.named("pending").query("state=pending"),
		all.named("hidden").query("state=hidden"),
		all.named("visible").query("state=visible"),
		all.named("reported").query("reported=true"),
		all.named("one author").query("authorId=%d", insider),
		all.named("one post").query("postId=%d", busyPost),
		all.named("visible on one post").query("state=visible&postId=%d", spammedPost),
		at("GET /comments/:id/reports", s.reported()).page(),
		blocks, blocks.deep(strangers + s.Actors/2),
	}
}

func (s Size) moderationWrites() (stops []Stop) {
	const newcomer = "{new}"
	report := at("POST /comments/:id/reports", 1).as(newcomer).with(`{"reason":"Spam."}`)
	held := at("POST /posts/:id/comments", spammedPost).as(newcomer).with(`{"content":"Hello.","state":"pending"}`)
	stops = []Stop{
		report, at("DELETE /comments/:id/reports", 1).after(report),
		held.named("held for review"),
		at("PATCH /comments/:id", "{made}").named("approved").with(`{"state":"visible"}`).after(held),
	}

	// Each is timed after its opposite, so that it has work to do. The last leaves the forum as it was.
	bothWays := func(do, undo Stop) { stops = append(stops, do.after(undo), undo.after(do)) }
	root := at("PATCH /comments/:id", s.spammed())
	bothWays(root.named("hidden, with replies").with(`{"state":"hidden"}`), root.named("restored").with(`{"state":"visible"}`))
	pin, post, user := at("PATCH /comments/:id", 1), at("PUT /posts/:id", busyPost), at("PUT /users/:id", talker)
	bothWays(pin.named("pinned").with(`{"pinned":true}`), pin.named("unpinned").with(`{"pinned":false}`))
	bothWays(post.named("hidden").with(`{"hidden":true}`), post.named("shown again").with(`{"hidden":false}`))
	bothWays(user.named("suspended").with(`{"suspended":true}`), user.named("no longer suspended").with(`{"suspended":false}`))
	bothWays(at("PUT /users/:id/block", talker).as(reader), at("DELETE /users/:id/block", talker).as(reader))
	return stops
}
