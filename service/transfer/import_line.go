package transfer

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service/inbox"
)

// maxLine is several times the longest valid line: a comment of 10,000 characters, each escaped as a
// surrogate pair, takes 120 kB.
const maxLine = 1 << 20

// stage is a line's turn in an import. A line depends only on those of its own and earlier stages.
type stage int8

const (
	countersStage stage = iota
	userStage
	unregisteredStage
	postStage
	commentStage
	replyStage
	announcementStage
	tombstoneStage
	likeStage
	followStage
	reportStage
	subscriptionStage
	muteStage
	blockStage
	preferencesStage
	pushSubscriptionStage
	inboxStage
	itemStage
	deliveryStage
	notificationStage
	stageCount
)

// kinds gives the kind of each stage's lines, and the record that they are read into.
var kinds = [stageCount]struct {
	name      string
	newRecord func() record
}{
	countersStage:         {"counters", func() record { return &countersLine{} }},
	userStage:             {"user", func() record { return &userLine{} }},
	unregisteredStage:     {"unregistered", func() record { return &unregisteredLine{} }},
	postStage:             {"post", func() record { return &postLine{} }},
	commentStage:          {"comment", func() record { return &commentLine{} }},
	replyStage:            {"comment", func() record { return &commentLine{} }},
	announcementStage:     {"announcement", func() record { return &announcementLine{} }},
	tombstoneStage:        {"tombstone", func() record { return &tombstoneLine{} }},
	likeStage:             {"like", func() record { return &likeLine{} }},
	followStage:           {"follow", func() record { return &followLine{} }},
	reportStage:           {"report", func() record { return &reportLine{} }},
	subscriptionStage:     {"subscription", func() record { return &subscriptionLine{} }},
	muteStage:             {"mute", func() record { return &muteLine{} }},
	blockStage:            {"block", func() record { return &blockLine{} }},
	preferencesStage:      {"preferences", func() record { return &preferencesLine{} }},
	pushSubscriptionStage: {"push", func() record { return &pushSubscriptionLine{} }},
	inboxStage:            {"inbox", func() record { return &inboxLine{} }},
	itemStage:             {"item", func() record { return &itemLine{} }},
	deliveryStage:         {"delivery", func() record { return &deliveryLine{} }},
	notificationStage:     {"notification", func() record { return &notificationLine{} }},
}

func (s stage) kindField() kindField { return kindField{kinds[s].name} }

func badLine(format string, args ...any) error {
	return model.Errorf(model.Malformed, "invalid_line", format, args...)
}

// stageOf reads just enough of a line to place it. For a comment, it also returns the id.
func stageOf(text []byte) (stage, model.ID, error) {
	switch {
	case len(text) > maxLine:
		return 0, 0, badLine("the line is over 1 MiB: write one JSON object a line")
	case !utf8.Valid(text):
		return 0, 0, badLine("the line is not UTF-8: convert the file, for example with iconv -f GB18030 -t UTF-8")
	case !bytes.HasPrefix(text, []byte("{")):
		return 0, 0, badLine("the line is not a JSON object: write one a line, as jq -c '.[]' does for an array")
	}
	var fields struct {
		Kind     string    `json:"kind"`
		ID       idIfValid `json:"id"`
		ParentID idIfValid `json:"parentId"`
		RootID   idIfValid `json:"rootId"`
	}
	if err := json.Unmarshal(text, &fields); err != nil {
		return 0, 0, userjson.Explain("line", err)
	}
	name := strings.ToLower(strings.TrimSpace(fields.Kind))
	if name == kinds[commentStage].name {
		if fields.ParentID != 0 || fields.RootID != 0 {
			return replyStage, model.ID(fields.ID), nil
		}
		return commentStage, model.ID(fields.ID), nil
	}
	for s := range stageCount {
		if kinds[s].name == name {
			return s, 0, nil
		}
	}
	return 0, 0, badLine("kind is %.40q: use user, post, comment, like, follow, notification, subscription, mute, block, preferences, push or report", fields.Kind)
}

// idIfValid is 0 for a value that is no id. decodeLine then says what is wrong with it.
type idIfValid model.ID

func (id *idIfValid) UnmarshalJSON(value []byte) error {
	_ = (*model.ID)(id).UnmarshalJSON(value)
	return nil
}

// decodeLine reads a line of a stage, and checks all that needs no database.
func decodeLine(text []byte, s stage, c checker) (record, error) {
	r := kinds[s].newRecord()
	if err := userjson.Decode("line", text, r); err != nil {
		return nil, err
	}
	if err := r.check(c); err != nil {
		return nil, err
	}
	return r, nil
}

// clockSkew is how far in the future a date may lie. Any more is a mistake, and would leave a post's
// lastCommentAt stuck there.
const clockSkew = 24 * time.Hour

// checker holds what lines are checked against.
type checker struct {
	// zone is for dates that name none. If it is nil, they are refused.
	zone  *time.Location
	now   model.Time
	types *inbox.Types
}

// date returns the time in a field, or 0 if it is absent or null.
func (c checker) date(field string, value json.RawMessage) (model.Time, error) {
	at, err := userjson.Date(field, value, c.zone)
	if err != nil || at.IsZero() {
		return 0, err
	}
	if at.UnixMicro() <= 0 {
		return 0, badLine("%s must be after 1970-01-01", field)
	}
	return model.TimeOf(at), c.checkPast(field, model.TimeOf(at))
}

func (c checker) checkPast(field string, at model.Time) error {
	if at < 0 || at > c.now.Add(clockSkew) {
		return badLine("%s %s must be after 1970-01-01 and not in the future", field, at.Std().Format(time.RFC3339))
	}
	return nil
}

// validName is what the name of a type or a channel can be. An export may name some that the settings no longer do.
var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

func checkName(field, name string) error {
	if !validName.MatchString(name) {
		return badLine("%s has the name %.40q: use up to 40 lower-case letters, digits, - and _", field, name)
	}
	return nil
}
