package inbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tidings/event"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/model"
	"tidings/service"
)

// TypeRule says how events make items of a type. Its words and its link are in the text.Catalog.
type TypeRule struct {
	// Name is also the topic of the events.
	Name model.Type
	// Grouped has the actors on one entity share an unread item.
	Grouped bool
	// Undo, if set, is the topic whose events take an actor out again.
	Undo string
}

// Types holds the built-in types and those that the forum has declared. A type that is no longer
// declared is not among them: its items stay stored, and are left out of lists and counts.
type Types struct {
	// names is in the order in which the types are shown.
	names    []model.Type
	numbers  map[model.Type]model.TypeNumber
	byNumber map[model.TypeNumber]model.Type
	// byTopic holds the rule of each declared type, under its own topic and its undo topic.
	byTopic    map[string]TypeRule
	declaredAt map[model.Type]model.Time
}

// LoadTypes returns the built-in types and the declared ones. It gives each new type its number.
func LoadTypes(ctx context.Context, s *store.Store, declared []TypeRule) (*Types, error) {
	t := &Types{names: model.BuiltInTypes(), byTopic: map[string]TypeRule{}}
	for _, rule := range declared {
		t.names = append(t.names, rule.Name)
		t.byTopic[string(rule.Name)] = rule
		if rule.Undo != "" {
			t.byTopic[rule.Undo] = rule
		}
	}

	err := s.Read(ctx, func(tx *store.Tx) error {
		t.setNumbers(tx.NotificationTypes())
		return nil
	})
	if err == nil && len(t.numbers) < len(t.names) {
		err = s.Act(ctx, t.giveNumbers)
	}
	if err != nil {
		return nil, fmt.Errorf("load the notification types: %w", err)
	}
	return t, nil
}

func (t *Types) giveNumbers(tx *store.Tx) error {
	numbering := NumberTypes(tx)
	for _, name := range t.names {
		if _, err := numbering.Number(name); err != nil {
			return err
		}
	}
	t.setNumbers(numbering.stored)
	return nil
}

// Numbering finds the numbers of types in one transaction, whether or not the settings declare them.
type Numbering struct {
	tx     *store.Tx
	stored []model.NotificationType
}

// NumberTypes reads the numbers that have been given.
func NumberTypes(tx *store.Tx) *Numbering { return &Numbering{tx: tx, stored: tx.NotificationTypes()} }

// Number returns a type's number, first giving it one if it has none. Call it under store.Act.
func (n *Numbering) Number(name model.Type) (model.TypeNumber, error) {
	if i := slices.IndexFunc(n.stored, func(row model.NotificationType) bool { return row.Name == name }); i >= 0 {
		return n.stored[i].Number, nil
	}
	if len(n.stored) == model.MaxTypes {
		return 0, fmt.Errorf("there is no room for the type %q: a database holds %d types, counting those that are no longer declared", name, model.MaxTypes)
	}
	row := model.NotificationType{Number: model.TypeNumber(len(n.stored)), Name: name, DeclaredAt: model.Now()}
	n.tx.AddNotificationType(row)
	n.stored = append(n.stored, row)
	return row.Number, nil
}

func (t *Types) setNumbers(stored []model.NotificationType) {
	t.numbers, t.byNumber = map[model.Type]model.TypeNumber{}, map[model.TypeNumber]model.Type{}
	t.declaredAt = map[model.Type]model.Time{}
	for _, row := range stored {
		t.declaredAt[row.Name] = row.DeclaredAt
		if slices.Contains(t.names, row.Name) {
			t.numbers[row.Name], t.byNumber[row.Number] = row.Number, row.Name
		}
	}
}

// Topics returns the topics whose events make or change notifications.
func (t *Types) Topics() []string {
	return append(event.Topics(), slices.Sorted(maps.Keys(t.byTopic))...)
}

// DeclaredSince returns, for each topic of a declared type, when any process first declared that type.
func (t *Types) DeclaredSince() map[string]time.Time {
	since := make(map[string]time.Time, len(t.byTopic))
	for topic, rule := range t.byTopic {
		since[topic] = t.declaredAt[rule.Name].Std()
	}
	return since
}

// Check refuses a name that is no type's.
func (t *Types) Check(names ...model.Type) error {
	for _, name := range names {
		if _, known := t.numbers[name]; !known {
			all := strings.Join(slicesx.Map(t.names, model.Type.String), ", ")
			return model.Errorf(model.Invalid, "unknown_type", "%.40q is not a notification type: use %s", name, all)
		}
	}
	return nil
}

// TypeLabel is a type as a filter or a settings page names it.
type TypeLabel struct {
	Name  model.Type `json:"name"`
	Label string     `json:"label"`
}

// TypeLabels lists the types in the caller's language.
func (s *Service) TypeLabels(ctx context.Context, caller service.Caller) (service.Page[TypeLabel], error) {
	return viewInbox(ctx, s, caller, func(tx *store.Tx, box *model.Inbox) (service.Page[TypeLabel], error) {
		language := s.language(tx, caller, box.UserID)
		labels := slicesx.Map(s.types.names, func(name model.Type) TypeLabel { return TypeLabel{name, language.Label(string(name))} })
		return service.Page[TypeLabel]{Items: labels}, nil
	})
}
