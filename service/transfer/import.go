package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"tidings/internal/store"
	"tidings/internal/userjson"
	"tidings/internal/wait"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
)

// One transaction of an import takes this much, which keeps the lock that actions take for about a tenth of a second.
const (
	linesPerCommit = 4000
	bytesPerCommit = 1 << 20
)

// ImportOptions say how to import. Both functions may be nil.
type ImportOptions struct {
	// DryRun gives the same result and rejections, and neither changes nor locks the database.
	DryRun bool
	// Zone is that of dates which name none. Without it, they are rejected.
	Zone *time.Location
	// Reject is told of each line that is rejected, by its number from 1.
	Reject func(line int64, reason error)
	// Progress is told how many lines are settled, once the total is known.
	Progress func(done, total int64)
}

// ImportResult counts the lines of an import.
type ImportResult struct {
	Added int64 `json:"added"`
	// Present lines were in the database already, where they are left as they are.
	Present int64 `json:"present"`
	// Deleted lines are about something that was deleted, and stays so.
	Deleted  int64 `json:"deleted"`
	Rejected int64 `json:"rejected"`
}

// line is a record, or why a line is none.
type line struct {
	number  int64
	comment model.ID
	record  record
	err     error
}

type importer struct {
	ImportOptions
	live *store.Store
	// scratch takes a dry run's writes.
	scratch     *store.Store
	dateParser  dateParser
	importState importState
	result      ImportResult
	total       int64
	// position is the outbox's at the last commit, and busyAt when it was last seen to move.
	position int64
	busyAt   time.Time
}

// Import adds the users, posts, comments, likes, follows, reports and blocks in a file of JSON Lines, whatever the
// order of the kinds. It notifies nobody and overwrites nothing. Every commit leaves the counts exact,
// so it may run beside a server, and be stopped and run again.
//
// The input is read more than once. One that cannot seek is first copied to a temporary file.
func Import(ctx context.Context, s *store.Store, in io.Reader, opts ImportOptions) (ImportResult, error) {
	im := &importer{
		ImportOptions: opts, live: s, dateParser: dateParser{opts.Zone, time.Now()},
		importState: importState{placeholders: map[model.ID]placeholder{}, conflicts: map[model.ID]bool{}},
	}
	err := withSeeking(in, func(file io.ReadSeeker) error {
		if !opts.DryRun {
			return im.run(ctx, file)
		}
		return store.WithScratch(ctx, func(scratch *store.Store) error {
			im.scratch = scratch
			return im.run(ctx, file)
		})
	})
	return im.result, err
}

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

func (im *importer) run(ctx context.Context, file io.ReadSeeker) error {
	spans, highest, err := im.scanStages(ctx, file)
	if err == nil && !im.DryRun {
		// From here on, a running server gives new comments ids above all of the file's.
		err = im.live.Act(ctx, func(tx *store.Tx) error {
			head := tx.Head()
			head.CommentID, im.position = max(head.CommentID, highest), head.Position
			return nil
		})
	}
	for s := userStage; s < stageCount && err == nil; s++ {
		err = im.importStage(ctx, file, s, spans[s])
	}
	return err
}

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

// scanStages finds where each stage's lines are, and the highest id of a valid comment. It rejects the
// lines that belong to no stage.
func (im *importer) scanStages(ctx context.Context, file io.ReadSeeker) (spans [stageCount]span, highest model.ID, err error) {
	err = scan(ctx, file, span{1, service.End}, func(number int64, text []byte) error {
		im.total++
		s, comment, refusal := stageOf(text)
		if refusal != nil {
			im.reject(number, refusal)
			return nil // A bad line costs only itself.
		}
		spans[s].last = number
		if spans[s].first == 0 {
			spans[s].first = number
		}
		if comment > highest {
			if _, err := decodeLine(text, s, im.dateParser); err == nil {
				highest = comment
			}
		}
		return nil
	})
	return spans, highest, err
}

func (im *importer) reject(number int64, reason error) {
	im.result.Rejected++
	if im.Reject != nil {
		im.Reject(number, reason)
	}
}

func (im *importer) importStage(ctx context.Context, file io.ReadSeeker, s stage, within span) error {
	var lines []line
	size := 0
	flush := func() error {
		if err := im.importBatch(ctx, lines); err != nil {
			return fmt.Errorf("import lines %d to %d: %w", lines[0].number, lines[len(lines)-1].number, err)
		}
		lines, size = lines[:0], 0
		return nil
	}
	err := scan(ctx, file, within, func(number int64, text []byte) error {
		if found, comment, err := stageOf(text); err == nil && found == s {
			l := line{number: number, comment: comment}
			l.record, l.err = decodeLine(text, s, im.dateParser)
			lines, size = append(lines, l), size+len(text)
		}
		if len(lines) < linesPerCommit && size < bytesPerCommit {
			return nil
		}
		return flush()
	})
	if err == nil && len(lines) > 0 {
		err = flush()
	}
	return err
}

func (im *importer) importBatch(ctx context.Context, lines []line) error {
	outcomes, refusals := make([]outcome, len(lines)), make([]error, len(lines))
	apply := func(tx *store.Tx) {
		im.importState.names = preloadLines(tx, lines)
		for i, l := range lines {
			if refusals[i] = l.err; l.err == nil {
				outcomes[i], refusals[i] = l.record.apply(tx, &im.importState)
			}
			if refusals[i] != nil && tx.Comments.Get(l.comment) != nil {
				im.importState.conflicts[l.comment] = true
			}
		}
	}
	transact := im.commit
	if im.DryRun {
		transact = im.dryRun
	}
	if err := transact(ctx, lines, apply); err != nil {
		return err
	}

	r := &im.result
	counts := [...]*int64{lineAdded: &r.Added, linePresent: &r.Present, lineDeleted: &r.Deleted}
	for i, l := range lines {
		if refusals[i] != nil {
			im.reject(l.number, refusals[i])
		} else {
			*counts[outcomes[i]]++
		}
	}
	if im.Progress != nil {
		im.Progress(r.Added+r.Present+r.Deleted+r.Rejected, im.total)
	}
	return nil
}

// preloadLines reads all that the lines will look at, and returns the owners of their usernames.
func preloadLines(tx *store.Tx, lines []line) map[string]model.ID {
	var names []string
	for _, l := range lines {
		if user, ok := l.record.(*userLine); ok {
			names = append(names, user.user.UsernameKey.String)
		}
	}
	tx.PreloadAll(func() {
		for _, l := range lines {
			tx.Comments.Preload(l.comment)
			if l.record != nil {
				l.record.preload(tx)
			}
		}
	})
	return forum.OwnersOf(tx, names)
}

// commit stores a batch. While users are acting too, it then rests for as long as that took, because
// SQLite gives its lock to whoever asks first and keeps no queue.
func (im *importer) commit(ctx context.Context, lines []line, apply func(tx *store.Tx)) error {
	const busyFor = 5 * time.Second
	err := im.live.Read(ctx, func(tx *store.Tx) error {
		findAllMentions(tx, lines)
		return nil
	})
	if err != nil {
		return err
	}
	start := time.Now()
	err = im.live.Act(ctx, func(tx *store.Tx) error {
		if position := tx.Head().Position; position != im.position {
			im.position, im.busyAt = position, start
		}
		apply(tx)
		return nil
	})
	if err == nil && time.Since(im.busyAt) < busyFor {
		wait.Pause(ctx, time.Since(start))
	}
	return err
}

// dryRun applies a batch to the scratch store, which first borrows the live rows that it will read.
// Later lines thus see the earlier ones, under the very rules of a real import.
func (im *importer) dryRun(ctx context.Context, lines []line, apply func(tx *store.Tx)) error {
	return im.live.View(ctx, func(live *store.Tx) error {
		preloadLines(live, lines)
		return im.scratch.Act(ctx, func(tx *store.Tx) error {
			tx.Borrow(live)
			apply(tx)
			return nil
		})
	})
}
