package operate

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"tidings/internal/broker"
	"tidings/internal/outbox"
	"tidings/model"
)

// groupsAtOnce keeps a cluster with many groups quick to list.
const groupsAtOnce = 8

// Group is where a group stands. Behind is the sum over its partitions.
type Group struct {
	Name       string       `json:"name"`
	Behind     int64        `json:"behind"`
	Partitions []broker.Lag `json:"partitions"`
}

func lagOf(ctx context.Context, admin broker.Admin, name string, topics []string) (Group, error) {
	lags, err := admin.Lag(ctx, name, topics)
	group := Group{Name: name, Partitions: append([]broker.Lag{}, lags...)}
	for _, lag := range lags {
		group.Behind += lag.Behind
	}
	return group, err
}

func (o *Operator) isRelay(group string) bool { return o.opts.Relayed && group == outbox.RelayGroup }

// Groups returns the relay, if there is one, and then the broker's groups by name. If the broker
// cannot be asked, the relay comes with the error.
func (o *Operator) Groups(ctx context.Context) ([]Group, error) {
	relay, err := o.relay(ctx)
	if err != nil {
		return nil, err
	}
	_, groups, err := o.survey(ctx, everyGroup)
	return append(relay, groups...), err
}

// Group returns one group. The relay needs no broker.
func (o *Operator) Group(ctx context.Context, name string) (Group, error) {
	var groups []Group
	var err error
	if o.isRelay(name) {
		groups, err = o.relay(ctx)
	} else {
		_, groups, err = o.survey(ctx, func(group string) bool { return group == name })
	}
	switch {
	case err != nil:
		return Group{}, err
	case len(groups) == 0:
		return Group{}, model.Errorf(model.NotFound, "group_not_found", "there is no group %.120q", name)
	}
	return groups[0], nil
}

// relay returns the relay's group, or none on the in-process queue.
func (o *Operator) relay(ctx context.Context) ([]Group, error) {
	if !o.opts.Relayed {
		return []Group{}, nil
	}
	group, err := lagOf(ctx, o.opts.Outbox, outbox.RelayGroup, o.opts.Topics)
	if err != nil {
		return nil, err
	}
	return []Group{group}, nil
}

func everyGroup(string) bool { return true }

// survey returns the broker's topics, and the wanted groups among its own and the listeners'.
func (o *Operator) survey(ctx context.Context, wanted func(group string) bool) (topics []broker.Topic, groups []Group, err error) {
	err = o.ask(ctx, func(ctx context.Context) error {
		names, err := o.opts.Transport.Groups(ctx)
		if err != nil {
			return err
		}
		if topics, err = o.opts.Transport.Topics(ctx); err != nil {
			return err
		}
		names = slices.AppendSeq(names, maps.Keys(o.opts.Groups))
		slices.Sort(names)
		names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !wanted(name) })

		groups = make([]Group, len(names))
		var all errgroup.Group
		all.SetLimit(groupsAtOnce)
		for i, name := range names {
			all.Go(func() (err error) {
				groups[i], err = lagOf(ctx, o.opts.Transport, name, existing(topics, o.opts.Groups[name]))
				return err
			})
		}
		return all.Wait()
	})
	if err != nil {
		return nil, nil, err
	}
	return append([]broker.Topic{}, topics...), groups, nil
}
