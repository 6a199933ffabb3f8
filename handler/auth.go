package handler

import (
	"crypto/subtle"
	"slices"
	"strings"

	"tidings/handler/token"
	"tidings/model"
)

// Access says who may call a route. Which posts they then see is the service's business.
type Access int

// The kinds of access. The zero Access admits nobody.
const (
	Anyone      Access = iota + 1 // No credential is looked at.
	Reader                        // A user or the forum; a visitor too, if reads are public.
	User                          // A user, by their token or through the backend.
	UserOrForum                   // A user, or the backend as itself.
	Listener                      // A user, who may also use a stream token.
	Forum                         // The backend as itself.
	Monitor                       // The holder of the metrics key, or the forum.
)

var (
	errNoCredential = model.Errorf(model.Unauthorized, "unauthenticated", "send a token or the service key as Authorization: Bearer")
	errBackendOnly  = model.Errorf(model.Forbidden, "backend_only", "this needs the service key, without X-User-Id")
	errUserRequired = model.Errorf(model.Forbidden, "user_required", "this is done as a user: send X-User-Id with the service key")
)

// authorize finds out who is calling, and refuses them unless the access is theirs.
func (h *Handler) authorize(access Access, r *request) error {
	header := r.GetHeader("Authorization")
	scheme, credential, _ := strings.Cut(header, " ")
	credential = strings.TrimSpace(credential)
	var err error
	switch {
	case access == Anyone, access == Reader && header == "" && h.opts.PublicReads:
		return nil
	case access == Listener && r.Query("token") != "":
		r.caller.UserID, r.expires, err = h.keys.Check(r.Query("token"), token.Stream)
	case !strings.EqualFold(scheme, "Bearer") || credential == "":
		return errNoCredential
	case access == Monitor && isAmong(credential, h.opts.MetricsKey):
		return nil
	default:
		err = h.identify(credential, r)
	}
	if err != nil {
		return err
	}

	switch isUser := r.caller.UserID != 0; access {
	case Reader, UserOrForum:
		return nil
	case User, Listener:
		if isUser {
			return nil
		}
		return errUserRequired
	case Forum, Monitor:
		if !isUser {
			return nil
		}
	default:
	}
	return errBackendOnly
}

func (h *Handler) identify(credential string, r *request) (err error) {
	// An empty X-User-Id is a bug in the caller, and must not give a visitor the forum's rights.
	actAs, acting := r.Request.Header["X-User-Id"]
	r.caller.Backend = isAmong(credential, h.opts.ServiceKeys...)
	if r.caller.Backend {
		if acting {
			r.caller.UserID, err = model.ParseID(strings.Join(actAs, ","))
		}
		return err
	}
	r.caller.UserID, r.expires, err = h.keys.Check(credential, token.API)
	if err == nil && acting {
		return model.Errorf(model.Forbidden, "backend_only", "only the service key may send X-User-Id")
	}
	return err
}

func isAmong(credential string, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return subtle.ConstantTimeCompare([]byte(credential), []byte(key)) == 1 })
}
