package flat

import (
	"slices"

	"tidings/model"
)

// Tour returns the stops, in the same order at every size: reads first, and deletions last.
func (s Size) Tour() []Stop {
	return slices.Concat(
		s.forumReads(), s.spammedThreadReads(), s.moderationReads(), s.inboxReads(),
		s.inboxWrites(), operations(), forumWrites(), s.moderationWrites(), largeWrites(),
	)
}

func (s Size) forumReads() []Stop {
	const ids = "ids=%d,%d,%d"
	followers, following := at("GET /users/:id/followers", star).page(), at("GET /users/:id/following", reader).page()
	written, mutes := at("GET /users/:id/comments", talker).as(reader).page(), at("GET /mutes").as(reader).page()
	thread, replies := at("GET /posts/:id/comments", busyPost).as(reader).page(), at("GET /comments/:id/replies", 1).as(reader).page()
	return []Stop{
		at("GET /users").as(reader).query(ids, star, talker, firstFollower).expecting(3),
		at("GET /users/:id", star).as(reader),
		followers, followers.deep(epoch+s.Followers/2, firstFollower),
		following, following.deep(epoch+s.Actors/2, firstFollower),
		written, at("GET /users/:id/comments", talker).page().named("as the forum"), written.deep(s.Thread + s.mentions()/2),
		at("GET /users/:id/comments", insider).as(reader).page().named("behind private ones"),
		mutes, mutes.deep(strangers + s.Actors/2),
		at("GET /posts").as(reader).query(ids, busyPost, starPost, followerPost).expecting(3),
		at("GET /posts/:id", busyPost).as(firstFollower),
		thread, thread.deep(0, s.Thread/4),
		thread.named("newest").query("order=newest"),
		thread.named("around").query("around=%d", s.Thread/4),
		replies, replies.deep(0, s.Thread*3/4),
		replies.named("around").query("around=%d", s.Thread*3/4),
		at("GET /comments/:id", 1).as(reader),
		at("GET /posts/:id/likes", busyPost).as(reader).page(),
		at("GET /comments/:id/likes", s.spammed()).as(reader).page(),
	}
}

func (s Size) inboxReads() []Stop {
	list, actors := at("GET /notifications").as(reader).page(), at("GET /notifications/:id/actors", 1).as(reader).page()
	stream := at("GET /notifications/stream").as(reader)
	return []Stop{
		list, list.deep(s.Actors + s.Thread/2),
		list.named("unread").query("unread=true"),
		list.named("one type").query("type=comment"),
		list.named("unread of two types").query("unread=true&type=comment,like"),
		list.named("a type with one old item").query("type=like").expecting(1),
		at("GET /notifications/summary").as(reader),
		actors, actors.deep(s.Actors / 2),
		at("POST /notifications/stream-token").as(reader),
		stream, stream.named("resume 150 behind").query("after=%d", s.lastSeq()-150),
		at("GET /preferences").as(reader),
		at("GET /channels").as(reader),
		at("GET /notifications/types").as(reader),
	}
}

func (s Size) inboxWrites() (stops []Stop) {
	const inbox, item = "inboxes WHERE user_id = %d", "notifications WHERE user_id = %d AND id = 1"
	change := func(route string, id ...any) Stop { return at(route, id...).as(reader).restoring(inbox, reader) }
	for _, mark := range []Stop{change("POST /notifications/read"), change("POST /notifications/seen")} {
		const through = `{"through":%d}`
		stops = append(stops,
			mark.named("all").with(through, s.lastSeq()),
			mark.named("all but the newest").with(through, s.lastSeq()-s.read()-20),
			mark.named("the oldest").with(through, s.Actors+20),
			mark.named("half").with(through, s.Actors+s.Unread/2),
		)
	}
	return append(stops,
		change("POST /notifications/read").named("one type").with(`{"through":%d,"type":"comment"}`, s.lastSeq()),
		change("POST /notifications/read").named("by id").with(`{"ids":[1]}`).restoring(item, reader),
		change("DELETE /notifications/:id", 1).restoring(item, reader),
		change("PATCH /preferences").with(`{"types":{"follow":{"inbox":false}}}`),
		change("POST /push/unsubscribe").with(`{"endpoint":"https://push.test/1"}`),
	)
}

func operations() []Stop {
	const letter = "jobs WHERE id = 1"
	announcements, letters := at("GET /announcements").page(), at("GET /admin/dead-letters").page()
	return []Stop{
		open("/healthz"), open("/readyz"), open("/metrics"),
		at("GET /admin/status"), at("GET /admin/overview"),
		letters, letters.named("one queue").query("queue=retired"),
		at("GET /admin/dead-letters/:id", 1),
		at("POST /admin/dead-letters/:id/replay", 1).restoring(letter),
		at("POST /admin/dead-letters/replay").with(`{"queue":"rare"}`).restoring(letter),
		at("DELETE /admin/dead-letters/:id", 1).restoring(letter),
		announcements, announcements.deep(100),
		at("GET /announcements/:id", 1),
	}
}

func forumWrites() []Stop {
	const newcomer, content = "{new}", `{"content":"Thanks, @star."}`
	like, comment := at("PUT /posts/:id/like", busyPost).as(newcomer), at("POST /posts/:id/comments", busyPost).as(newcomer).with(content)
	likeComment, follow := at("PUT /comments/:id/like", 1).as(newcomer), at("PUT /users/:id/follow", star).as(newcomer)
	mute := at("PUT /users/:id/mute", newcomer).as(reader)
	return []Stop{
		at("PUT /users/:id", newcomer).with(`{"username":"new{new}"}`),
		at("PUT /posts/:id", busyPost).with(`{"title":"Busy {new}"}`),
		at("GET /posts/:id/subscription", starPost).as(newcomer),
		at("PUT /posts/:id/subscription", starPost).as(newcomer).with(`{"level":"watch"}`),
		like, like.named("until delivered").untilDelivered(),
		at("DELETE /posts/:id/like", busyPost).as(newcomer).after(like),
		likeComment, at("DELETE /comments/:id/like", 1).as(newcomer).after(likeComment),
		follow, at("DELETE /users/:id/follow", star).as(newcomer).after(follow),
		comment.idempotent(), comment.named("until delivered").untilDelivered(),
		comment.named("reply").with(`{"content":"Agreed.","parentId":1}`),
		at("PATCH /comments/:id", 1).with(`{"content":"Edit {new}."}`),
		at("DELETE /comments/:id", "{made}").as(newcomer).after(comment),
		mute, at("DELETE /users/:id/mute", newcomer).as(reader).after(mute),
		at("POST /events").with(`{"topic":"like","userId":{new},"entityType":1,"entityId":%d,"entityUserId":%d}`, busyPost, reader),
	}
}

// largeWrites are the requests that leave a task as large as the forum.
func largeWrites() []Stop {
	remove := func(table string, entity model.EntityType, id int) Stop {
		return at("DELETE /"+table+"/:id", id).restoring(table+" WHERE id = %d", id).
			restoring("tombstones WHERE entity_type = %d AND entity_id = %d", entity, id)
	}
	const audiences = `{"audiences":[%s]}`
	announce := at("POST /announcements").with(`{"title":"Hello","all":true}`)
	return []Stop{
		at("POST /posts/:id/comments", starPost).as(reader).named("with watchers").with(`{"content":"Hello."}`),
		at("PUT /posts/:id", "{new}").named("notifying followers").with(`{"authorId":%d,"title":"News","notifyFollowers":true}`, star),
		announce, at("DELETE /announcements/:id", "{made}").after(announce),
		at("PUT /users/:id", reader).named("losing an audience").with(audiences, "").after(at("PUT /users/:id", reader).with(audiences, `"staff"`)),
		at("PUT /users/:id/mute", talker).as(reader).named("a large part of the inbox").restoring("mutes WHERE user_id = %d AND muted_id = %d", reader, talker),
		remove("comments", model.EntityComment, 1).named("with replies").restoring("posts WHERE id = %d", busyPost),
		at("PUT /posts/:id", busyPost).named("made private").with(`{"audience":"staff"}`).restoring("posts WHERE id = %d", busyPost),
		remove("posts", model.EntityPost, busyPost).restoring("users WHERE id = %d", reader),
		remove("users", model.EntityUser, star).named("with followers"),
		remove("users", model.EntityUser, reader).named("with the inbox"),
	}
}
