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
	Anyone             Access = iota + 1 // No credential is looked at.
	Reader                               // A user or the forum; a visitor too, if reads are public.
	User                                 // A user, by any token of theirs or through the backend.
	Participant                          // A User whose token is not limited to the inbox. For all that others can see.
	ParticipantOrForum                   // A Participant, or the backend as itself.
	Listener                             // A User, who may also use a stream token.
	Forum                                // The backend as itself.
	Monitor                              // The holder of the metrics key, or the forum.
	MailReader                           // The holder of a mail's link, with no sign-in.
	PushReader                           // The holder of a push's link, which is for the item in the path.
)

var (
	errNoCredential = model.Errorf(model.Unauthorized, "unauthenticated", "send a token or the service key as Authorization: Bearer")
	errBackendOnly  = model.Errorf(model.Forbidden, "backend_only", "this needs the service key, without X-User-Id")
	errUserRequired = model.Errorf(model.Forbidden, "user_required", "this is done as a user: send X-User-Id with the service key")
	errActAsByToken = model.Errorf(model.Forbidden, "backend_only", "only the service key may send X-User-Id")
	errInboxOnly    = model.Errorf(model.Forbidden, "insufficient_scope",
		`the token's scope limits it to the inbox: to comment, like or follow, it needs the scope "write" or none`)
)

// authorize finds out who is calling, and refuses them unless the access is theirs.
func (h *Handler) authorize(access Access, r *request) error {
	header := r.GetHeader("Authorization")
	scheme, credential, _ := strings.Cut(header, " ")
	credential = strings.TrimSpace(credential)
	// An empty X-User-Id is a bug in the caller, and must not give a visitor the forum's rights.
	actAs, acting := r.Request.Header["X-User-Id"]

	var grant token.Grant
	var err error
	switch {
	case access == Anyone, access == Reader && header == "" && h.opts.PublicReads:
		return nil
	case access == Listener && r.Query("token") != "":
		grant, err = h.keys.Check(r.Query("token"), token.Stream)
	case access == MailReader:
		grant, err = h.keys.Check(r.Query("token"), token.Unsubscribe)
	case access == PushReader:
		grant, err = h.keys.Check(r.Query("token"), token.MarkRead(r.Param("id")))
	case !strings.EqualFold(scheme, "Bearer") || credential == "":
		return errNoCredential
	case access == Monitor && isAmong(credential, h.opts.MetricsKey):
		return nil
	case isAmong(credential, h.opts.ServiceKeys...):
		r.caller.Backend = true
		if acting {
			grant.User, err = model.ParseID(strings.Join(actAs, ","))
		}
	default:
		grant, err = h.keys.Check(credential, token.API)
		if err == nil && acting {
			return errActAsByToken
		}
	}
	if err != nil {
		return err
	}
	r.caller.UserID, r.expires = grant.User, grant.Expires
	return access.check(grant)
}

// check judges a caller whose credential is valid. A grant with no user is the backend's own.
func (access Access) check(grant token.Grant) error {
	if grant.InboxOnly && (access == Participant || access == ParticipantOrForum) {
		return errInboxOnly
	}
	isUser := grant.User != 0
	switch access {
	case Reader, ParticipantOrForum:
		return nil
	case User, Participant, Listener, MailReader, PushReader:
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

func isAmong(credential string, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return subtle.ConstantTimeCompare([]byte(credential), []byte(key)) == 1 })
}
