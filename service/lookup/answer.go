package lookup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service/forum"
	"tidings/service/internal/validate"
	"tidings/service/text"
)

// maxAnswer has room for a request's worth of the longest comments.
const maxAnswer = 32 << 20

// answer is the forum's reply, by id. What it leaves out is unknown.
type answer struct {
	users    map[model.ID]*forum.UserInput
	posts    map[model.ID]*forum.PostInput
	excerpts map[model.ID]string
	// invalid holds the reason for each row that cannot be read. Such a row costs only itself.
	invalid map[model.Entity]error
}

type rowID struct {
	ID model.ID `json:"id"`
}

type userRow struct {
	rowID
	forum.UserInput
}

type postRow struct {
	rowID
	forum.PostInput
}

type commentRow struct {
	rowID
	Content string `json:"content"`
}

// parseAnswer also makes the comments' excerpts, so that no parsing is left for the transaction.
func parseAnswer(body []byte) (answer, error) {
	var lists struct {
		Users    []json.RawMessage `json:"users"`
		Posts    []json.RawMessage `json:"posts"`
		Comments []json.RawMessage `json:"comments"`
	}
	if err := userjson.Decode("answer", bytes.TrimSpace(body), &lists); err != nil {
		return answer{}, err
	}
	a := answer{
		users: map[model.ID]*forum.UserInput{}, posts: map[model.ID]*forum.PostInput{},
		excerpts: map[model.ID]string{}, invalid: map[model.Entity]error{},
	}
	return a, errors.Join(
		readRows(lists.Users, model.EntityUser, a.invalid, func(id model.ID, row *userRow) { a.users[id] = &row.UserInput }),
		readRows(lists.Posts, model.EntityPost, a.invalid, func(id model.ID, row *postRow) { a.posts[id] = &row.PostInput }),
		readRows(lists.Comments, model.EntityForeignComment, a.invalid, func(id model.ID, row *commentRow) {
			a.excerpts[id] = text.ExcerptOfStart(row.Content, validate.MaxContent)
		}),
	)
}

// readRows fails only for a row whose id cannot be read. A row with an unknown field is invalid, so that
// a misspelt audience cannot make a post public.
func readRows[R any](rows []json.RawMessage, kind model.EntityType, invalid map[model.Entity]error, use func(id model.ID, row *R)) error {
	for _, raw := range rows {
		var named rowID
		if json.Unmarshal(raw, &named) != nil || named.ID == 0 {
			return fmt.Errorf("each row of %s needs an id", listOf(kind.Of(0)))
		}
		row := new(R)
		if err := userjson.Decode("row", raw, row); err != nil {
			invalid[kind.Of(named.ID)] = err
			continue
		}
		use(named.ID, row)
	}
	return nil
}

func listOf(entity model.Entity) string {
	return map[model.EntityType]string{model.EntityUser: "users", model.EntityPost: "posts", model.EntityForeignComment: "comments"}[entity.EntityType]
}

// store stores the answers to what was asked, and returns the reason for each row that was not valid.
func (a answer) store(tx *store.Tx, asked []model.Lookup) map[model.Entity]error {
	for _, l := range asked {
		tx.Tombstones.Preload(l.Entity)
		switch l.EntityType {
		case model.EntityUser:
			tx.Users.Preload(l.EntityID)
		case model.EntityPost:
			tx.Posts.Preload(l.EntityID)
		default:
		}
	}
	refused := maps.Clone(a.invalid)
	for i, l := range asked {
		var err error
		switch id := l.EntityID; l.EntityType {
		case model.EntityUser:
			err = storeOrForget(tx, id, a.users[id], forum.StoreLookedUpUser)
		case model.EntityPost:
			err = storeOrForget(tx, id, a.posts[id], forum.StoreLookedUpPost)
		default:
			asked[i].Excerpt = a.excerpts[id]
		}
		if err != nil {
			refused[l.Entity] = err
		}
	}
	tx.FinishLookups(asked)
	return refused
}

// storeOrForget treats a row that is not valid as one that was left out, so the last answer does not
// outlive it.
func storeOrForget[In any](tx *store.Tx, id model.ID, in *In, save func(*store.Tx, model.ID, *In) error) error {
	if err := save(tx, id, in); err != nil {
		return errors.Join(err, save(tx, id, nil))
	}
	return nil
}
