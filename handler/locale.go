package handler

import "encoding/json"

// phrases serves the words of the components. They are the same for everybody who asks for the
// same URL, so they go out like the component's own files: to any origin, and with an ETag.
func (h *Handler) phrases(r *request) (any, error) {
	content, err := json.Marshal(h.opts.Catalog.Language(r.Query("lang")).Bell())
	if err != nil {
		return nil, err
	}
	r.serveFile("phrases.json", content)
	return nil, nil
}
