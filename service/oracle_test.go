package service_test

import (
	"slices"

	"tidings/model"
)

// oracle is the rules over again, in plain maps and with no care for speed. It shares no logic with
// the service. Its clock counts the steps of a test.
type oracle struct {
	now      int
	people   map[model.ID]*person
	posts    map[model.ID]*article
	comments map[model.ID]*remark
	likes    map[liking]bool
	// waiting holds the deeds whose fan-out has been asked for and has not run.
	waiting []*deed
}

type person struct {
	erased, staff bool
	// following holds when each follow began.
	following map[model.ID]int
	muted     map[model.ID]bool
	off       map[model.Type]bool
	inbox     []*entry
	heard     map[news]*hearing
	seen      int
}

type article struct {
	author           model.ID
	private, deleted bool
	levels           map[model.ID]choice
}

type choice struct {
	level model.Level
	since int
}

type remark struct {
	post, author model.ID
	// answers is the author of the comment that it replies to.
	answers  model.ID
	mentions []model.ID
	deleted  bool
}

// about is what an item is about. Replies, mentions and comments all have the kind TypeComment.
type about struct {
	kind          model.Type
	post, comment model.ID
}

type liking struct {
	about
	user model.ID
}

type news struct {
	about
	actor model.ID
	edit  bool
}

// hearing is the last that a person heard of some news, and the entry that it made.
type hearing struct {
	at    int
	entry *entry
}

type entry struct {
	about
	shownAs    model.Type
	actors     map[model.ID]bool
	read, gone bool
	// grew is when it last took a new seq.
	grew int
}

// deed is what one event means.
type deed struct {
	news
	at       int
	undo     bool
	owner    model.ID
	mentions []model.ID
}

func (o *oracle) sees(user, post model.ID) bool {
	return post == 0 || !o.posts[post].deleted && (!o.posts[post].private || o.people[user].staff)
}

func (o *oracle) exists(a about) bool {
	return (a.post == 0 || !o.posts[a.post].deleted) && (a.comment == 0 || !o.comments[a.comment].deleted)
}

func (o *oracle) choice(user, post model.ID) choice {
	if p := o.posts[post]; p != nil {
		if c, chosen := p.levels[user]; chosen {
			return c
		} else if p.author == user {
			return choice{level: model.LevelWatch}
		}
	}
	return choice{level: model.LevelNormal}
}

func (o *oracle) receive(d *deed) {
	if d.kind == model.TypePost {
		o.waiting = append(o.waiting, d)
		return
	}
	for id := range o.people {
		c := o.choice(id, d.post)
		switch {
		case d.kind != model.TypeComment:
			if id == d.owner {
				o.tell(id, d, d.kind)
			}
		case id == d.owner:
			if !d.edit {
				o.tell(id, d, model.TypeReply)
			}
		case slices.Contains(d.mentions, id):
			o.tell(id, d, model.TypeMention)
		case !d.edit && c.level == model.LevelWatch && c.since < d.at:
			o.tell(id, d, model.TypeComment)
		}
	}
}

// hear returns the person's hearing of the news, or nil if they have heard this or something later.
func (p *person) hear(n news, at int) *hearing {
	if p.heard[n] == nil {
		p.heard[n] = &hearing{}
	}
	if p.heard[n].at >= at {
		return nil
	}
	p.heard[n].at = at
	return p.heard[n]
}

func (o *oracle) wants(id model.ID, d *deed, shownAs model.Type) bool {
	p, c := o.people[id], o.choice(id, d.post)
	return !d.undo && !p.muted[d.actor] && !p.off[shownAs] && o.sees(id, d.post) && (c.level != model.LevelMute || c.since > d.at)
}

func (o *oracle) tell(id model.ID, d *deed, shownAs model.Type) {
	p, wanted := o.people[id], o.wants(id, d, shownAs)
	if id == d.actor || p.erased || o.people[d.actor].erased || !o.exists(d.about) {
		return
	}
	if d.edit && (p.hear(d.news, d.at) == nil || !wanted) {
		return
	}
	h := p.hear(news{about: d.about, actor: d.actor}, d.at)
	switch {
	case h == nil, h.entry == nil && !wanted:
	case !wanted:
		delete(h.entry.actors, d.actor)
	case h.entry == nil:
		h.entry = p.open(d.about, shownAs)
		h.entry.actors[d.actor], h.entry.grew = true, o.now
	default:
		h.entry.actors[d.actor] = true
		if e := h.entry; d.edit && e.shownAs == model.TypeComment {
			e.shownAs, e.read, e.gone, e.grew = model.TypeMention, false, false, o.now
		}
	}
}

// open returns the unread entry about something, making one if there is none.
func (p *person) open(a about, shownAs model.Type) *entry {
	for _, e := range p.inbox {
		if e.about == a && !e.read && !e.gone {
			return e
		}
	}
	p.inbox = append(p.inbox, &entry{about: a, shownAs: shownAs, actors: map[model.ID]bool{}})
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
			e.gone = e.gone || !o.exists(e.about) || !o.sees(id, e.post)
			for actor := range e.actors {
				if o.people[actor].erased {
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
