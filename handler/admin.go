package handler

import (
	"strconv"

	"tidings/model"
	"tidings/service"
	"tidings/service/upkeep/operate"
)

func (h *Handler) status(r *request) (any, error) { return h.opts.Upkeep.Status(r.ctx) }

func (h *Handler) overview(r *request) (any, error) { return h.opts.Operator.Overview(r.ctx) }

func (h *Handler) deadLetters(r *request) (any, error) {
	paging, err := r.paging()
	if err != nil {
		return nil, err
	}
	var after uint64
	if paging.Cursor != "" {
		if after, err = strconv.ParseUint(paging.Cursor, 10, 63); err != nil {
			return nil, service.ErrCursor
		}
	}
	letters, next, err := h.opts.Operator.DeadLetters(r.ctx, r.Query("queue"), model.ID(after), paging.Limit)
	page := service.Page[operate.DeadLetter]{Items: letters}
	if next != 0 {
		page.NextCursor = model.Text(next.String())
	}
	return page, err
}

func (h *Handler) deadLetter(r *request) (any, error) { return h.opts.Operator.DeadLetter(r.ctx, r.id) }

func (h *Handler) replayDeadLetter(r *request) (any, error) {
	return nil, h.opts.Operator.Dead.Replay(r.ctx, r.id)
}

func (h *Handler) dropDeadLetter(r *request) (any, error) {
	return nil, h.opts.Operator.Dead.Drop(r.ctx, r.id)
}

func (h *Handler) replayDeadLetters(r *request) (any, error) {
	var in struct {
		Queue string `json:"queue"`
	}
	if err := r.bind(&in); err != nil {
		return nil, err
	}
	count, err := h.opts.Operator.Dead.ReplayAll(r.ctx, in.Queue)
	return map[string]int{"count": count}, err
}
