package handler

import (
	"tidings/model"
	"tidings/service/forum"
)

func (h *Handler) allComments(r *request) (any, error) {
	paging, err := r.paging()
	if err != nil {
		return nil, err
	}
	var filter forum.CommentFilter
	if name, given := r.GetQuery("state"); given {
		filter.State = new(model.CommentState)
		if filter.State.UnmarshalText([]byte(name)) != nil {
			return nil, invalidParameter("state", "visible, pending or hidden")
		}
	}
	if filter.Reported, err = r.queryBool("reported"); err != nil {
		return nil, err
	}
	if filter.AuthorID, err = r.queryID("authorId"); err != nil {
		return nil, err
	}
	if filter.PostID, err = r.queryID("postId"); err != nil {
		return nil, err
	}
	return h.opts.Forum.AllComments(r.ctx, r.caller, filter, paging)
}
