package operate

import (
	"context"
	"errors"

	"tidings/internal/broker"
	"tidings/internal/listen"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service/inbox"
)

// Moved is where a group stands after a reset, and what the reset cost.
type Moved struct {
	Group
	// Skipped counts the unread records that the group has passed over.
	Skipped int64 `json:"skipped"`
	// GivenUp counts the events that the outbox was keeping for the inbox, and will now never send again.
	GivenUp int64 `json:"givenUp"`
}

// Reset moves a stopped group. A listener's group can be placed before it has ever run.
func (o *Operator) Reset(ctx context.Context, name string, to broker.Position) (moved Moved, err error) {
	before, err := o.listenerGroup(ctx, name)
	if err != nil {
		return Moved{}, err
	}
	err = o.ask(ctx, func(ctx context.Context) error {
		if err := o.CheckOwner(ctx, name); err != nil {
			return err
		}
		return listen.Reset(ctx, o.opts.Transport, o.opts.Store, name, o.opts.Groups[name], to)
	})
	if err != nil {
		return Moved{}, explainActive(name, err)
	}
	if o.opts.Relayed && name == inbox.Group {
		if moved.GivenUp, err = o.opts.Outbox.GiveUp(ctx, to); err != nil {
			return Moved{}, err
		}
	}
	if moved.Group, err = o.Group(ctx, name); err != nil {
		return Moved{}, err
	}
	moved.Skipped = max(before.Behind-moved.Behind, 0)
	return moved, nil
}

// TakeOver gives a stopped group to this database, and leaves its positions as they are.
func (o *Operator) TakeOver(ctx context.Context, name string) (Group, error) {
	owners, ok := o.opts.Transport.(broker.Owners)
	if !ok {
		return Group{}, model.Errorf(model.Invalid, "no_broker", "a group on the in-process queue always belongs to its own database")
	}
	if _, err := o.listenerGroup(ctx, name); err != nil {
		return Group{}, err
	}
	database, err := o.databaseID(ctx)
	if err != nil {
		return Group{}, err
	}
	err = o.ask(ctx, func(ctx context.Context) error { return owners.TakeOver(ctx, name, o.opts.Groups[name], database) })
	if err != nil {
		return Group{}, explainActive(name, err)
	}
	return o.Group(ctx, name)
}

// CheckOwner returns an error that wraps broker.ErrOtherDatabase if a group belongs to another database.
func (o *Operator) CheckOwner(ctx context.Context, name string) error {
	owners, ok := o.opts.Transport.(broker.Owners)
	if !ok {
		return nil
	}
	database, err := o.databaseID(ctx)
	if err != nil {
		return err
	}
	owner, err := owners.Owner(ctx, name, o.opts.Groups[name])
	if err == nil && owner != "" && owner != database {
		return listen.OtherDatabaseError(name)
	}
	return err
}

func (o *Operator) databaseID(ctx context.Context) (id string, err error) {
	err = o.opts.Store.Read(ctx, func(tx *store.Tx) error {
		id = tx.Identity().DatabaseID
		return nil
	})
	return id, err
}

// listenerGroup is Group for one that an operator may change.
func (o *Operator) listenerGroup(ctx context.Context, name string) (Group, error) {
	if o.isRelay(name) {
		return Group{}, model.Errorf(model.Conflict, "relay_is_automatic", "the relay cannot be moved: it sends again by itself whatever does not reach the inbox")
	}
	return o.Group(ctx, name)
}

func explainActive(name string, err error) error {
	if errors.Is(err, broker.ErrGroupActive) {
		return model.Errorf(model.Conflict, "group_active", "the group %s is running: stop every process that runs it, and try again", name)
	}
	return err
}
