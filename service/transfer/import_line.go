package transfer

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"tidings/internal/userjson"
	"tidings/model"
)

// maxLine is several times the longest valid line: a comment of 10,000 characters, each escaped as a
// surrogate pair, takes 120 kB.
const maxLine = 1 << 20

// stage is a line's turn in an import. A line depends only on those of its own and earlier stages.
type stage int8

const (
	userStage stage = iota
	postStage
	commentStage
	replyStage
	likeStage
	followStage
	reportStage
	blockStage
	stageCount
)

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
		Kind     string   `json:"kind"`
		ID       model.ID `json:"id"`
		ParentID model.ID `json:"parentId"`
		RootID   model.ID `json:"rootId"`
	}
	if err := json.Unmarshal(text, &fields); err != nil {
		return 0, 0, userjson.Explain("line", err)
	}
	switch strings.ToLower(strings.TrimSpace(fields.Kind)) {
	case "user":
		return userStage, 0, nil
	case "post":
		return postStage, 0, nil
	case "comment":
		if fields.ParentID != 0 || fields.RootID != 0 {
			return replyStage, fields.ID, nil
		}
		return commentStage, fields.ID, nil
	case "like":
		return likeStage, 0, nil
	case "follow":
		return followStage, 0, nil
	case "report":
		return reportStage, 0, nil
	case "block":
		return blockStage, 0, nil
	}
	return 0, 0, badLine("kind is %.40q: use user, post, comment, like, follow, report or block", fields.Kind)
}

// decodeLine reads a line of a stage, and checks all that needs no database.
func decodeLine(text []byte, s stage, c dateParser) (record, error) {
	var r record
	switch s {
	case userStage:
		r = &userLine{}
	case postStage:
		r = &postLine{}
	case likeStage:
		r = &likeLine{}
	case followStage:
		r = &followLine{}
	case reportStage:
		r = &reportLine{}
	case blockStage:
		r = &blockLine{}
	default:
		r = &commentLine{}
	}
	if err := userjson.Decode("line", text, r); err != nil {
		return nil, err
	}
	if err := r.check(c); err != nil {
		return nil, err
	}
	return r, nil
}
