package service

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	stageCount
)

func badLine(format string, args ...any) error {
	return model.Errorf(model.Malformed, "invalid_line", format, args...)
}

// eachLine calls visit with each line that is not blank, up to the number last. Of a line over
// maxLine it keeps only enough to show that.
func eachLine(in io.Reader, last int64, visit func(number int64, text []byte) error) error {
	reader := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxLine+len("\r\n"))
	for number := int64(1); number <= last; number++ {
		text, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			for text = bytes.Clone(text); errors.Is(err, bufio.ErrBufferFull); {
				_, err = reader.ReadSlice('\n')
			}
		} else {
			text = bytes.Trim(text, " \t\r\n\uFEFF") // Files that were joined have a BOM each.
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(text) > 0 {
			if err := visit(number, text); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			break
		}
	}
	return nil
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
	var head struct {
		Kind     string   `json:"kind"`
		ID       model.ID `json:"id"`
		ParentID model.ID `json:"parentId"`
		RootID   model.ID `json:"rootId"`
	}
	if err := json.Unmarshal(text, &head); err != nil {
		return 0, 0, explainJSON(err)
	}
	switch strings.ToLower(strings.TrimSpace(head.Kind)) {
	case "user":
		return userStage, 0, nil
	case "post":
		return postStage, 0, nil
	case "comment":
		if head.ParentID != 0 || head.RootID != 0 {
			return replyStage, head.ID, nil
		}
		return commentStage, head.ID, nil
	case "like":
		return likeStage, 0, nil
	case "follow":
		return followStage, 0, nil
	}
	return 0, 0, badLine("kind is %.40q: use user, post, comment, like or follow", head.Kind)
}

// decodeLine reads a line of a stage, and checks all that needs no database. An unknown field is
// refused, so that a misspelt "audience" cannot make a post public.
func decodeLine(text []byte, s stage, c calendar) (record, error) {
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
	default:
		r = &commentLine{}
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(r); err != nil {
		return nil, explainJSON(err)
	}
	if err := r.check(c); err != nil {
		return nil, err
	}
	return r, nil
}

func explainJSON(err error) error {
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return badLine("%s cannot be a JSON %.40s", mistyped.Field[strings.LastIndex(mistyped.Field, ".")+1:], mistyped.Value)
	}
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return badLine("%.80s is not a field of this kind", field)
	}
	if model.KindOf(err) != model.Internal {
		return err
	}
	return badLine("the line is not one whole JSON object: %v", err)
}
