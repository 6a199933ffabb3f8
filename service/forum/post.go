package forum

import (
	"cmp"
	"context"

	"tidings/event"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/internal/validate"
)

// PostInput is a post, or the part of it that changes.
type PostInput struct {
	AuthorID model.Optional[model.ID] `json:"authorId"`
	Title    model.Optional[string]   `json:"title"`
	URL      model.Optional[string]   `json:"url"`
	Audience model.Optional[string]   `json:"audience"`
	Locked   model.Optional[bool]     `json:"locked"`
	Hidden   model.Optional[bool]     `json:"hidden"`
	// NotifyFollowers counts only when the post is created.
	NotifyFollowers bool `json:"notifyFollowers"`
}

// Post is a post with its counts, and with what the caller has done about it.
type Post struct {
	ID            model.ID    `json:"id"`
	AuthorID      model.ID    `json:"authorId"`
	Title         string      `json:"title"`
	URL           model.Text  `json:"url"`
	Audience      model.Text  `json:"audience"`
	Locked        bool        `json:"locked"`
	Hidden        bool        `json:"hidden"`
	LikeCount     int64       `json:"likeCount"`
	CommentCount  int64       `json:"commentCount"`
	TopLevelCount int64       `json:"topLevelCount"`
	LastCommentAt model.Time  `json:"lastCommentAt"`
	Liked         bool        `json:"liked"`
	Subscription  model.Level `json:"subscription"`
	CreatedAt     model.Time  `json:"createdAt"`
}

// ApplyTo returns the post with the input's changes, or why that is no valid post. An imported post may
// lack an author or a title, and can be changed without being given them.
func (in PostInput) ApplyTo(post model.Post) (model.Post, error) {
	isNew := post.CreatedAt == 0 || post.LookedUp
	post, err := in.merge(post)
	if isNew || in.Title.Given {
		err = cmp.Or(validate.Required("title", post.Title), err)
	}
	if post.AuthorID == 0 && (isNew || in.AuthorID.Given) {
		err = validate.Missing("authorId")
	}
	return post, err
}

// merge is ApplyTo with no field required.
func (in PostInput) merge(post model.Post) (model.Post, error) {
	post.AuthorID = in.AuthorID.Or(post.AuthorID)
	post.Title = in.Title.Or(post.Title)
	post.URL = in.URL.Or(post.URL)
	post.Audience = in.Audience.Or(post.Audience)
	post.Locked = in.Locked.Or(post.Locked)
	post.Hidden = in.Hidden.Or(post.Hidden)
	return post, cmp.Or(
		validate.Text("title", post.Title, validate.MaxTitle),
		validate.URL("url", post.URL),
		validate.Name("audience", post.Audience, maxAudience),
	)
}

// put is ApplyTo for a PUT, which ends a post's lookups unless it only locks or hides it. A moderator must not
// freeze the post's audience by that.
func (in PostInput) put(post model.Post) (model.Post, error) {
	if post.LookedUp && in == (PostInput{Locked: in.Locked, Hidden: in.Hidden}) {
		post.LockedByPut, post.HiddenByPut = in.Locked.Or(post.LockedByPut), in.Hidden.Or(post.HiddenByPut)
		return in.merge(post)
	}
	changed, err := in.ApplyTo(post)
	changed.LookedUp, changed.LockedByPut, changed.HiddenByPut = false, false, false
	return changed, err
}

// PutPost registers a post, or changes it.
func (s *Service) PutPost(ctx context.Context, caller service.Caller, id model.ID, in PostInput) (Post, error) {
	entity := model.EntityPost.Of(id)
	preload := func(tx *store.Tx) { preloadPost(tx, id) }
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (Post, error) {
		if IsDeleted(tx, entity) {
			return Post{}, model.Errorf(model.Gone, "post_deleted", "this post was deleted, and the id cannot be used again")
		}
		created := tx.Posts.Get(id) == nil || tx.Posts.Get(id).LookedUp
		changed, err := in.put(*cmp.Or(tx.Posts.Get(id), &model.Post{ID: id}))
		if err != nil {
			return Post{}, err
		}
		post, err := savePost(tx, changed)
		if created && in.NotifyFollowers && err == nil {
			err = fire(tx, event.Post, post.CreatedAt, post.AuthorID, entity, post.AuthorID, onPost(id))
		}
		return v.showPost(tx, post), err
	})
}

// savePost stores a new or changed post, and has counts and inboxes follow the change.
func savePost(tx *store.Tx, changed model.Post) (*model.Post, error) {
	created := tx.Posts.Get(changed.ID) == nil
	before := *cmp.Or(tx.Posts.Get(changed.ID), &model.Post{})
	post := tx.Posts.Add(changed)
	if created {
		post.CreatedAt = tx.Tick()
	}
	if post.AuthorID != before.AuthorID && post.LikeCount > 0 {
		UserRow(tx, before.AuthorID).LikesReceived -= post.LikeCount
		UserRow(tx, post.AuthorID).LikesReceived += post.LikeCount
	}
	if post.CommentAudience() == before.CommentAudience() {
		return post, nil
	}
	return post, changeAudience(tx, post, created)
}

// DeletePost deletes a post at once, and its comments, likes and notifications in the background.
func (s *Service) DeletePost(ctx context.Context, caller service.Caller, id model.ID) error {
	return s.do(ctx, caller, nil, func(tx *store.Tx, _ viewer) error {
		entity := model.EntityPost.Of(id)
		post := cmp.Or(tx.Posts.Get(id), &model.Post{})
		forgetLikes(tx, entity)
		existed := tx.Posts.Delete(id)
		fresh := MarkDeleted(tx, entity)
		if !existed && !fresh {
			return nil
		}
		task.Enqueue(tx, &purgePost{PostID: id})
		return fire(tx, event.Delete, tx.Tick(), 0, entity, post.AuthorID, onPost(id))
	})
}

// Post returns a post.
func (s *Service) Post(ctx context.Context, caller service.Caller, id model.ID) (Post, error) {
	page, err := s.Posts(ctx, caller, []model.ID{id})
	return only(page, err, errPostNotFound)
}

// Posts returns those of the posts that exist for the caller.
func (s *Service) Posts(ctx context.Context, caller service.Caller, ids []model.ID) (service.Page[Post], error) {
	if err := validate.IDs("ids", ids, validate.MaxIDsPerRequest); err != nil {
		return service.Page[Post]{}, err
	}
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (service.Page[Post], error) {
		for _, id := range ids {
			tx.Posts.Preload(id)
			tx.Likes.Preload(likeKey(v.UserID, model.EntityPost.Of(id)))
			tx.Subscriptions.Preload(subscriptionKey(id, v.UserID))
		}
		page := service.Page[Post]{Items: []Post{}}
		for _, id := range ids {
			if post, err := v.post(tx, id); err == nil {
				page.Items = append(page.Items, v.showPost(tx, post))
			}
		}
		return page, nil
	})
}

func (v viewer) showPost(tx *store.Tx, post *model.Post) Post {
	return Post{
		ID: post.ID, AuthorID: post.AuthorID, Title: post.Title, URL: model.Text(post.URL),
		Audience: model.Text(post.Audience), Locked: post.Locked, Hidden: post.Hidden, CreatedAt: post.CreatedAt,
		LikeCount: post.LikeCount, CommentCount: post.CommentCount, TopLevelCount: post.TopLevelCount, LastCommentAt: post.LastCommentAt,
		Liked:        v.likes(tx, model.EntityPost.Of(post.ID)),
		Subscription: levelOf(tx, post, v.UserID),
	}
}
