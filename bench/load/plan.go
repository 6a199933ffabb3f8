// Package load plans a forum's activity and sends it over HTTP, at little cost in CPU.
package load

import (
	"math/rand/v2"

	"tidings/model"
)

// Forum is the size of a seeded forum. Users and posts are numbered from 1. If it has Comments, each
// post has one, whose id is the post's.
type Forum struct {
	Users, Posts int64
	Comments     bool
}

// Author returns who wrote the post.
func (f Forum) Author(post int64) int64 { return (post-1)%f.Users + 1 }

// Commenter returns who wrote the post's seeded comment.
func (f Forum) Commenter(post int64) int64 { return f.Author(post + f.Users/2) }

// Action is one request. Unless it is for a Page, its Type is that of the notification that it causes.
type Action struct {
	Page  Page
	Type  model.Type
	Actor int64
	// Post is 0 for a follow.
	Post      int64
	Recipient int64
}

// Mix gives the percentage of each action beside likes, which make up the rest.
type Mix struct{ Comments, Replies, Follows int }

// Plan returns the same actions on every call. Their posts follow Zipf's law with an exponent of 1.1,
// and a follow is of such a post's author. Nobody acts twice on a post or on anything of their own,
// so each action is new and notifies somebody. A post that has run out of users is passed over,
// and the plan ends early if nearly all have.
func (f Forum) Plan(size int, mix Mix) []Action {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 1, uint64(f.Posts-1))
	// Each post goes through all the users once, from a start of its own, by a prime stride.
	const stride = 1_000_003
	starts, taken := make([]int64, f.Posts+1), make([]int64, f.Posts+1)
	for post := range starts {
		starts[post] = random.Int64N(f.Users)
	}

	plan := make([]Action, 0, size)
	for passed := 0; len(plan) < size && passed < 1000; {
		post := int64(zipf.Uint64()) + 1
		if taken[post] == f.Users {
			passed++
			continue
		}
		passed = 0
		a := Action{Type: model.TypeLike, Actor: (starts[post]+taken[post]*stride)%f.Users + 1, Post: post, Recipient: f.Author(post)}
		taken[post]++
		if a.Actor == f.Author(post) || a.Actor == f.Commenter(post) {
			continue
		}
		switch roll := random.IntN(100); {
		case roll < mix.Comments:
			a.Type = model.TypeComment
		case roll < mix.Comments+mix.Replies:
			a.Type, a.Recipient = model.TypeReply, f.Commenter(post)
		case roll < mix.Comments+mix.Replies+mix.Follows:
			a.Type, a.Post = model.TypeFollow, 0
		}
		plan = append(plan, a)
	}
	return plan
}
