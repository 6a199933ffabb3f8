package transfer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"tidings/internal/userjson"
	"tidings/model"
	"tidings/service"
)

// lineVisitor is given a line that is not decoded yet, and its text, which is valid until it returns.
type lineVisitor func(l line, text []byte) error

// lineSource calls visit with each of some lines, until it fails.
type lineSource func(visit lineVisitor) error

func withSeeking(in io.Reader, use func(file io.ReadSeeker) error) error {
	if file, ok := in.(io.ReadSeeker); ok {
		if at, err := file.Seek(0, io.SeekCurrent); err == nil && at == 0 {
			return use(file)
		}
	}
	spool, err := os.CreateTemp("", "tidings-import-")
	if err != nil {
		return err
	}
	if _, err = io.Copy(spool, in); err == nil {
		err = use(spool)
	}
	return errors.Join(err, spool.Close(), os.Remove(spool.Name()))
}

// span is the numbers of a stage's first and last lines.
type span struct{ first, last int64 }

func scan(ctx context.Context, file io.ReadSeeker, within span, visit func(number int64, text []byte) error) error {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	for line, err := range userjson.Lines(file, maxLine) {
		if err = cmp.Or(err, ctx.Err()); err == nil && line.Number >= within.first && line.Number <= within.last {
			err = visit(line.Number, line.Text)
		}
		if err != nil || line.Number >= within.last {
			return err
		}
	}
	return nil
}

// sampledLines is how many lines at the start of a file decide whether it is JSON Lines.
const sampledLines = 1000

// checkIsJSONLines refuses a file in another format, which would otherwise have each of its lines rejected.
func checkIsJSONLines(ctx context.Context, file io.ReadSeeker) error {
	var objects, others, firstOther int64
	err := scan(ctx, file, span{1, service.End}, func(number int64, text []byte) error {
		if bytes.HasPrefix(text, []byte("{")) && json.Valid(text) {
			objects++
		} else {
			others++
			firstOther = cmp.Or(firstOther, number)
		}
		if objects+others == sampledLines {
			return io.EOF
		}
		return nil
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if others <= objects {
		return nil
	}
	return model.Errorf(model.Conflict, "not_json_lines", "the file is not JSON Lines, so nothing was imported: line %d, like most, is not "+
		"one whole JSON object. Convert SQL or CSV first, and an array with jq -c '.[]'", firstOther)
}
