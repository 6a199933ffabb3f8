package demo

import (
	"encoding/json"
	"net/http"
	"net/url"
)

// forModerators refuses everybody else. Moderating takes the service key, so a forum does it from its
// backend, after a check like this one.
func forModerators(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, ok := findPerson(w, r.PathValue("id"))
		if !ok {
			return
		}
		if !p.Moderator {
			http.Error(w, "this is for moderators", http.StatusForbidden)
			return
		}
		handle(w, r)
	}
}

// serveReviewQueue sends the newest comments that are pending, and those that have been reported.
func (f *forum) serveReviewQueue(w http.ResponseWriter, r *http.Request) {
	lists := map[string]json.RawMessage{}
	for name, query := range map[string]string{"pending": "state=pending", "reported": "reported=true"} {
		page, err := f.call(r.Context(), backend, http.MethodGet, "/admin/comments?"+query, nil)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		lists[name] = page
	}
	writeJSON(w, lists)
}

// decide approves or hides a comment, and clears its reports. ifEditedAt keeps a moderator from
// approving a text that was changed after they read it.
func (f *forum) decide(w http.ResponseWriter, r *http.Request) {
	var decision struct {
		State      string  `json:"state"`
		IfEditedAt *string `json:"ifEditedAt"`
	}
	if err := json.NewDecoder(r.Body).Decode(&decision); err != nil {
		http.Error(w, "the body is not a decision: "+err.Error(), http.StatusBadRequest)
		return
	}
	path := "/comments/" + url.PathEscape(r.PathValue("comment"))
	_, err := f.call(r.Context(), backend, http.MethodPatch, path, map[string]any{"state": decision.State, "ifEditedAt": decision.IfEditedAt})
	if err == nil {
		_, err = f.call(r.Context(), backend, http.MethodDelete, path+"/reports", nil)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
