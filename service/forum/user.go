package forum

import (
	"cmp"
	"context"
	"database/sql"
	"net/mail"
	"reflect"
	"slices"
	"strings"

	"tidings/event"
	"tidings/internal/slicesx"
	"tidings/internal/store"
	"tidings/internal/task"
	"tidings/model"
	"tidings/service"
	"tidings/service/internal/validate"
	"tidings/service/text"
)

// The limits on a profile. Lengths are in characters, and raising one takes a migration.
const (
	maxDisplayName = 100
	maxLocale      = 35
	maxEmail       = 254
	maxAudience    = 64
	maxAudiences   = 100
)

// UserInput is a user's profile, or the part of it that changes.
type UserInput struct {
	Username    model.Optional[string]   `json:"username"`
	DisplayName model.Optional[string]   `json:"displayName"`
	AvatarURL   model.Optional[string]   `json:"avatarUrl"`
	Locale      model.Optional[string]   `json:"locale"`
	Email       model.Optional[string]   `json:"email"`
	TimeZone    model.Optional[string]   `json:"timeZone"`
	Audiences   model.Optional[[]string] `json:"audiences"`
	Suspended   model.Optional[bool]     `json:"suspended"`
}

// Actor is a user as others see them beside a comment or a notification. Of a user whom the forum
// has not registered, only the id is known.
type Actor struct {
	ID          model.ID   `json:"id"`
	Username    model.Text `json:"username"`
	DisplayName model.Text `json:"displayName"`
	AvatarURL   model.Text `json:"avatarUrl"`
}

// User is a profile. Account is shown to the forum alone.
type User struct {
	Actor
	*Account
	FollowerCount  int64 `json:"followerCount"`
	FollowingCount int64 `json:"followingCount"`
	LikesReceived  int64 `json:"likesReceived"`
	// Following is whether the caller follows this user.
	Following bool `json:"following"`
}

// Account is the private part of a profile.
type Account struct {
	Locale model.Text `json:"locale"`
	Email  model.Text `json:"email"`
	// EmailRefused is true if the mail server has refused the address, which then gets no more mail.
	EmailRefused bool       `json:"emailRefused"`
	TimeZone     model.Text `json:"timeZone"`
	Audiences    []string   `json:"audiences"`
	Suspended    bool       `json:"suspended"`
}

// ApplyTo returns the user with the input's changes, or why that is no valid user.
func (in UserInput) ApplyTo(user model.User) (model.User, error) {
	user.Username = in.Username.Or(user.Username)
	user.UsernameKey = sql.NullString{String: text.NameKey(user.Username), Valid: true}
	user.DisplayName = in.DisplayName.Or(user.DisplayName)
	user.AvatarURL = in.AvatarURL.Or(user.AvatarURL)
	user.Locale = in.Locale.Or(user.Locale)
	email := strings.TrimSpace(in.Email.Or(user.Email))
	user.EmailRefused = user.EmailRefused && email == user.Email
	user.Email = email
	user.TimeZone = in.TimeZone.Or(user.TimeZone)
	user.Audiences = model.NewSet(in.Audiences.Or(user.Audiences.Members())...)
	user.Suspended = in.Suspended.Or(user.Suspended)

	err := cmp.Or(
		validate.Required("username", user.Username),
		validate.Name("username", user.Username, text.MaxUsername),
		validate.Name("displayName", user.DisplayName, maxDisplayName),
		validate.URL("avatarUrl", user.AvatarURL),
		validate.Name("locale", user.Locale, maxLocale),
		checkEmail(user.Email),
		checkTimeZone(user.TimeZone),
		validate.Count("audiences", len(in.Audiences.Value), maxAudiences),
	)
	for _, audience := range in.Audiences.Value {
		err = cmp.Or(err, validate.Required("an audience's name", audience), validate.Name("an audience", audience, maxAudience))
	}
	if err == nil && strings.TrimSpace(user.Username) != user.Username {
		err = model.Errorf(model.Invalid, "invalid_field", "username cannot start or end with a space")
	}
	return user, err
}

// checkEmail does not quote the address, since an import or a lookup logs the error.
func checkEmail(email string) error {
	if err := validate.Name("email", email, maxEmail); err != nil || email == "" {
		return err
	}
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return model.Errorf(model.Invalid, "invalid_field", "email must be one address with no name, such as ann@example.com")
	}
	return nil
}

func checkTimeZone(name string) error {
	if _, err := model.LoadZone(name); err != nil && name != "" {
		return model.Errorf(model.Invalid, "invalid_field", "timeZone must be an IANA name, such as Asia/Shanghai")
	}
	return nil
}

// RefuseEmail notes that the mail server has refused an address, if the user still has it. Call it under store.Act.
func RefuseEmail(tx *store.Tx, id model.ID, email string) {
	if user := tx.Users.Get(id); user != nil && user.Email == email {
		user.EmailRefused = true
	}
}

// onlySuspends reports whether the input has no field but Suspended.
func (in UserInput) onlySuspends() bool {
	return in.Suspended.Given && reflect.DeepEqual(in, UserInput{Suspended: in.Suspended})
}

// PutUser registers a user, or changes their profile. It can also suspend a user who has none, and one who
// was looked up, whose lookups then go on.
func (s *Service) PutUser(ctx context.Context, caller service.Caller, id model.ID, in UserInput) (User, error) {
	preload := func(tx *store.Tx) { PreloadUser(tx, id) }
	return act(ctx, s, caller, preload, func(tx *store.Tx, v viewer) (User, error) {
		if IsDeleted(tx, model.EntityUser.Of(id)) {
			return User{}, model.Errorf(model.Gone, "user_deleted", "this user was erased, and the id cannot be used again")
		}
		stored := *cmp.Or(tx.Users.Get(id), &model.User{ID: id})
		if (stored.Username == "" || stored.LookedUp) && in.onlySuspends() {
			SetSuspended(tx, id, in.Suspended.Value)
			UserRow(tx, id).SuspendedByPut = stored.LookedUp && in.Suspended.Value
			return v.showUsers(tx, []model.ID{id})[0], nil
		}
		user, err := in.ApplyTo(stored)
		if err != nil {
			return User{}, err
		}
		if !claimUsername(tx, &user) {
			return User{}, model.Errorf(model.Conflict, "username_taken", "another user has this username")
		}
		user.LookedUp, user.SuspendedByPut = false, false
		saveUser(tx, user)
		return v.showUsers(tx, []model.ID{id})[0], nil
	})
}

// saveUser stores a new or changed profile, and has inboxes follow the change.
func saveUser(tx *store.Tx, user model.User) {
	before := *cmp.Or(tx.Users.Get(user.ID), &model.User{})
	if !before.Registered() {
		user.CreatedAt = tx.Tick()
		tx.Head().UserCount++
	}
	tx.Users.Add(user)
	if user.Audiences != before.Audiences {
		task.Enqueue(tx, VisibilityChange{model.EntityUser.Of(user.ID)})
	}
	if user.Suspended != before.Suspended {
		task.Enqueue(tx, ActorChange{ActorID: user.ID})
	}
}

// SetSuspended suspends a user or lifts that, and registers nobody. Call it under store.Act.
func SetSuspended(tx *store.Tx, id model.ID, suspended bool) {
	if user := UserRow(tx, id); user.Suspended != suspended {
		user.Suspended = suspended
		task.Enqueue(tx, ActorChange{ActorID: id})
	}
}

// DeleteUser erases a user. Their profile and their tokens go at once, and the rest in the background.
func (s *Service) DeleteUser(ctx context.Context, caller service.Caller, id model.ID) error {
	return s.do(ctx, caller, nil, func(tx *store.Tx, _ viewer) error {
		user := tx.Users.Get(id)
		if user.Registered() {
			tx.Head().UserCount--
		}
		existed := tx.Users.Delete(id)
		fresh := MarkDeleted(tx, model.EntityUser.Of(id))
		if !existed && !fresh {
			return nil
		}
		task.Enqueue(tx, &eraseActions{UserID: id})
		return fire(tx, event.Delete, tx.Tick(), 0, model.EntityUser.Of(id), id, nil)
	})
}

// User returns a profile.
func (s *Service) User(ctx context.Context, caller service.Caller, id model.ID) (User, error) {
	page, err := s.Users(ctx, caller, []model.ID{id})
	return only(page, err, ErrUserNotFound)
}

// Users returns the profiles of those among the ids who are registered.
func (s *Service) Users(ctx context.Context, caller service.Caller, ids []model.ID) (service.Page[User], error) {
	if err := validate.IDs("ids", ids, validate.MaxIDsPerRequest); err != nil {
		return service.Page[User]{}, err
	}
	return view(ctx, s, caller, func(tx *store.Tx, v viewer) (service.Page[User], error) {
		unknown := func(u User) bool { return u.Username == "" }
		return service.Page[User]{Items: slices.DeleteFunc(v.showUsers(tx, ids), unknown)}, nil
	})
}

// only turns a batch read of one id into a plain read.
func only[T any](page service.Page[T], err, notFound error) (T, error) {
	if err != nil || len(page.Items) == 0 {
		return *new(T), cmp.Or(err, notFound)
	}
	return page.Items[0], nil
}

func (v viewer) showUsers(tx *store.Tx, ids []model.ID) []User {
	follow := func(id model.ID) model.FollowKey {
		if v.UserID == 0 {
			return model.FollowKey{}
		}
		return model.FollowKey{FolloweeID: id, FollowerID: v.UserID}
	}
	for _, id := range ids {
		tx.Users.Preload(id)
		tx.Follows.Preload(follow(id))
	}
	return slicesx.Map(ids, func(id model.ID) User {
		user := cmp.Or(tx.Users.Get(id), &model.User{})
		shown := User{
			Actor: actorOf(tx, id), Following: tx.Follows.Get(follow(id)) != nil,
			FollowerCount: user.FollowerCount, FollowingCount: user.FollowingCount, LikesReceived: user.LikesReceived,
		}
		if v.IsForum() {
			shown.Account = &Account{
				Locale: model.Text(user.Locale), Email: model.Text(user.Email), EmailRefused: user.EmailRefused, TimeZone: model.Text(user.TimeZone),
				Audiences: user.Audiences.Members(), Suspended: user.Suspended,
			}
		}
		return shown
	})
}

func actorOf(tx *store.Tx, id model.ID) Actor {
	user := tx.Users.Get(id)
	if user == nil {
		return Actor{ID: id}
	}
	return Actor{ID: id, Username: model.Text(user.Username), DisplayName: model.Text(user.DisplayName), AvatarURL: model.Text(user.AvatarURL)}
}

// claimUsername reports whether a user may have their username. If it was only looked up for another user,
// that answer is out of date, and the name is taken from them.
func claimUsername(tx *store.Tx, user *model.User) bool {
	if stored := tx.Users.Get(user.ID); stored != nil && stored.UsernameKey == user.UsernameKey {
		return true
	}
	for _, owner := range tx.UsersNamed([]string{user.UsernameKey.String}) {
		if !owner.LookedUp {
			return false
		}
		tx.ReleaseUsername(owner, noUsernameKey(owner.ID))
	}
	return true
}

// noUsernameKey is the key of a user whom no mention can name, since a name holds no control character.
func noUsernameKey(id model.ID) sql.NullString {
	return sql.NullString{String: "\t" + id.String(), Valid: true}
}
