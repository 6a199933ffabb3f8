package load

import (
	"math/rand/v2"
	"strconv"
)

// Page is a request that a page of the forum makes, other than an action.
type Page int8

// The pages. In an Action, Post is the thread, the first post of the feed, or the seq that is seen.
const (
	NoPage Page = iota
	Summary
	Inbox
	Thread
	Feed
	Profile
	Seen
	pageCount
)

// FeedSize is how many posts a feed asks for.
const FeedSize = 20

// Traffic gives the percentage of each page. That of NoPage is the share of actions.
type Traffic [pageCount]int

// Visits returns the same requests on every call. Users are chosen evenly, and threads, pages of the feed
// and profiles by Zipf's law. Each Seen of a user is one seq further than their last. The plan ends early
// if it runs out of actions.
func (f Forum) Visits(size int, traffic Traffic, actions []Action) []Action {
	random := rand.New(rand.NewPCG(3, 4))
	posts := rand.NewZipf(random, 1.1, 1, uint64(f.Posts-1))
	feeds := rand.NewZipf(random, 1.1, 1, uint64(f.Posts/FeedSize-1))
	seen := map[int64]int64{}

	plan := make([]Action, 0, size)
	for len(plan) < size {
		a := Action{Page: traffic.choose(random), Actor: random.Int64N(f.Users) + 1}
		switch a.Page {
		case NoPage:
			if len(actions) == 0 {
				return plan
			}
			a, actions = actions[0], actions[1:]
		case Thread:
			a.Post = int64(posts.Uint64()) + 1
		case Feed:
			a.Post = int64(feeds.Uint64())*FeedSize + 1
		case Profile:
			a.Recipient = f.Author(int64(posts.Uint64()) + 1)
		case Seen:
			seen[a.Actor]++
			a.Post = seen[a.Actor]
		default:
		}
		plan = append(plan, a)
	}
	return plan
}

func (t Traffic) choose(random *rand.Rand) Page {
	page := NoPage
	for roll := random.IntN(100); roll >= t[page]; page++ {
		roll -= t[page]
	}
	return page
}

// appendPage appends the method and the path of a page's request, and returns its body.
func appendPage(request []byte, a Action) (_ []byte, body string) {
	switch a.Page {
	case Summary:
		return append(request, "GET /api/v1/notifications/summary"...), ""
	case Inbox:
		return append(request, "GET /api/v1/notifications"...), ""
	case Thread:
		return appendPath(request, "GET /api/v1/posts/", a.Post, "/comments"), ""
	case Feed:
		request = appendPath(request, "GET /api/v1/posts?ids=", a.Post, "")
		for i := int64(1); i < FeedSize; i++ {
			request = appendPath(request, ",", a.Post+i, "")
		}
		return request, ""
	case Profile:
		return appendPath(request, "GET /api/v1/users/", a.Recipient, ""), ""
	default:
		return append(request, "POST /api/v1/notifications/seen"...), `{"through":` + strconv.FormatInt(a.Post, 10) + "}"
	}
}

func appendPath(request []byte, before string, id int64, after string) []byte {
	return append(strconv.AppendInt(append(request, before...), id, 10), after...)
}
