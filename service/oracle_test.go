package service_test

import (
	"maps"
	"slices"

	"tidings/model"
)

// oracle is the rules over again, in plain maps and with no care for speed. It shares no logic with
// the service. Its clock counts the steps of a test.
type oracle struct {
	now      int
	people   map[model.ID]*person
	posts    map[model.ID]*plainPost
	comments map[model.ID]*plainComment
	likes    map[likeKey]bool
	// waiting holds the activities whose fan-out has been asked for and has not run.
	waiting []*activity
}

type person struct {
	erased, staff, suspended bool
	// following holds when each follow began.
	following      map[model.ID]int
	muted, blocked map[model.ID]bool
	off            map[model.Type]bool
	inbox          []*plainItem
	delivered      map[activityKey]*delivery
	seen           int
	// readThrough holds the latest mark of each type.
	readThrough map[model.Type]int
}

type plainPost struct {
	author                   model.ID
	private, hidden, deleted bool
	levels                   map[model.ID]subscription
}

type subscription struct {
	level model.Level
	since int
}

type plainComment struct {
	post, author model.ID
	// answers is the author of the comment that it replies to.
	answers model.ID
	// mentions holds whom it mentions now, and told all whom an event has named.
	mentions, told             []model.ID
	state                      model.CommentState
	announced, edited, deleted bool
}

// about is what an item is about. Replies, mentions and comments all have the kind TypeComment.
type about struct {
	kind          model.Type
	post, comment model.ID
	// badge tells one badge from another.
	badge int
}

type likeKey struct {
	about
	user model.ID
}

type activityKey struct {
	about
	actor model.ID
	edit  bool
}

// delivery is the time of the latest event about an activity that a person got, and the item that it made.
type delivery struct {
	at   int
	item *plainItem
}

type plainItem struct {
	about
	shownAs    model.Type
	actors     map[model.ID]bool
	read, gone bool
	// happened is the time of its first activity, and grew is when it last took a new seq.
	happened, grew int
}

// activity is what one event means.
type activity struct {
	activityKey
	at       int
	undo     bool
	owner    model.ID
	mentions []model.ID
}

func (o *oracle) sees(user, post model.ID) bool {
	return post == 0 || !o.posts[post].deleted && !o.posts[post].hidden && (!o.posts[post].private || o.people[user].staff)
}

func (o *oracle) exists(a about) bool {
	return (a.post == 0 || !o.posts[a.post].deleted) && (a.comment == 0 || !o.comments[a.comment].deleted)
}

// shows reports whether a user may see what an item is about, for now.
func (o *oracle) shows(user model.ID, a about) bool {
	return o.sees(user, a.post) && (a.comment == 0 || o.comments[a.comment].state == model.CommentVisible)
}

// hides reports whether an actor is kept out of a user's inbox, for now.
func (o *oracle) hides(user, actor model.ID) bool {
	return actor != 0 && (o.people[user].muted[actor] || o.people[user].blocked[actor] || o.people[actor].suspended)
}

func (o *oracle) mentionGone(user model.ID, a about, shownAs model.Type) bool {
	return shownAs == model.TypeMention && !slices.Contains(o.comments[a.comment].mentions, user)
}

func (o *oracle) watches(user, post model.ID, at int) bool {
	c := o.subscription(user, post)
	return c.level == model.LevelWatch && c.since < at
}

// shownActors returns the actors that a user sees in an item. With none, the item is not listed.
func (o *oracle) shownActors(user model.ID, e *plainItem) []model.ID {
	if e.gone || !o.shows(user, e.about) || o.mentionGone(user, e.about, e.shownAs) {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.actors)), func(actor model.ID) bool { return o.hides(user, actor) })
}

// retype changes an item's type. It then falls under that type's read mark.
func (p *person) retype(e *plainItem, to model.Type) {
	e.shownAs, e.read = to, e.read || e.grew < p.readThrough[to]
}

func (o *oracle) subscription(user, post model.ID) subscription {
	if p := o.posts[post]; p != nil {
		if c, chosen := p.levels[user]; chosen {
			return c
		} else if p.author == user {
			return subscription{level: model.LevelWatch}
		}
	}
	return subscription{level: model.LevelNormal}
}

func (o *oracle) receive(d *activity) {
	if d.kind == model.TypePost {
		o.waiting = append(o.waiting, d)
		return
	}
	for id := range o.people {
		switch {
		case d.kind != model.TypeComment:
			if id == d.owner {
				o.tell(id, d, d.kind)
			}
		case id == d.owner:
			if !d.edit {
				o.tell(id, d, model.TypeReply)
			}
		case !d.edit && o.watches(id, d.post, d.at) && (!slices.Contains(d.mentions, id) || o.mentionGone(id, d.about, model.TypeMention)):
			o.tell(id, d, model.TypeComment)
		case slices.Contains(d.mentions, id):
			o.tell(id, d, model.TypeMention)
		}
	}
}

// record returns the person's delivery of an activity, or nil if they have had this event or a later one.
func (p *person) record(n activityKey, at int) *delivery {
	if p.delivered[n] == nil {
		p.delivered[n] = &delivery{}
	}
	if p.delivered[n].at >= at {
		return nil
	}
	p.delivered[n].at = at
	return p.delivered[n]
}

func (o *oracle) wants(id model.ID, d *activity, shownAs model.Type) bool {
	p, c := o.people[id], o.subscription(id, d.post)
	return !d.undo && !o.hides(id, d.actor) && !p.off[shownAs] && o.sees(id, d.post) && !o.mentionGone(id, d.about, shownAs) &&
		(c.level != model.LevelMute || c.since > d.at)
}

func (o *oracle) tell(id model.ID, d *activity, shownAs model.Type) {
	p, wanted := o.people[id], o.wants(id, d, shownAs)
	if id == d.actor || p.erased || d.actor != 0 && o.people[d.actor].erased || !o.exists(d.about) {
		return
	}
	firstEdit := p.delivered[d.activityKey] == nil
	if d.edit && (p.record(d.activityKey, d.at) == nil || !wanted) {
		return
	}
	h := p.record(activityKey{about: d.about, actor: d.actor}, d.at)
	if h != nil && h.item != nil && shownAs == typeMessage && !d.undo {
		if !wanted {
			return
		}
		delete(h.item.actors, d.actor) // Each message is news.
		h.item = nil
	}
	switch {
	case h == nil, h.item == nil && !wanted:
	case !wanted:
		delete(h.item.actors, d.actor)
	case h.item == nil:
		h.item = p.open(d, shownAs)
		h.item.actors[d.actor], h.item.grew = true, o.now
	default:
		e := h.item
		e.actors[d.actor] = true
		if d.edit && e.shownAs == model.TypeComment && firstEdit {
			e.shownAs, e.read, e.gone, e.grew = model.TypeMention, false, false, o.now
		} else if d.edit && e.shownAs == model.TypeComment {
			p.retype(e, model.TypeMention)
		}
	}
}

// open returns the unread item about something, making one if there is none.
func (p *person) open(d *activity, shownAs model.Type) *plainItem {
	for _, e := range p.inbox {
		if e.about == d.about && !e.read && !e.gone {
			return e
		}
	}
	p.inbox = append(p.inbox, &plainItem{about: d.about, happened: d.at, shownAs: shownAs, actors: map[model.ID]bool{}})
	return p.inbox[len(p.inbox)-1]
}

func (o *oracle) runTasks() {
	for _, d := range o.waiting {
		for id, p := range o.people {
			if since, follows := p.following[d.actor]; follows && since < d.at {
				o.tell(id, d, model.TypePost)
			}
		}
	}
	o.waiting = nil
	for _, c := range o.comments {
		c.deleted = c.deleted || o.people[c.author].erased
	}
	for id, p := range o.people {
		for _, e := range p.inbox {
			e.gone = e.gone || !o.exists(e.about)
			if o.mentionGone(id, e.about, e.shownAs) && o.watches(id, e.post, e.happened) && !p.off[model.TypeComment] {
				p.retype(e, model.TypeComment)
			}
			for actor := range e.actors {
				if actor != 0 && o.people[actor].erased {
					delete(e.actors, actor)
				}
			}
		}
	}
}

// likeCount counts the likes that stand, of the things that match.
func (o *oracle) likeCount(match func(about) bool) (n int64) {
	for like, liked := range o.likes {
		if liked && match(like.about) && o.exists(like.about) && !o.people[like.user].erased {
			n++
		}
	}
	return n
}

func (o *oracle) author(a about) model.ID {
	if a.comment != 0 {
		return o.comments[a.comment].author
	}
	return o.posts[a.post].author
}
