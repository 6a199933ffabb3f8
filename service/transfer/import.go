package transfer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"tidings/internal/store"
	"tidings/internal/wait"
	"tidings/model"
	"tidings/service"
	"tidings/service/forum"
	"tidings/service/inbox"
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
	// Types are those that notification lines may have. Without it, they are the built-in ones.
	Types *inbox.Types
	// Retention is how long notifications are kept. Older ones are left out, unless it is zero.
	Retention time.Duration
	// Lookups has a worker ask the forum about what the notifications name and Tidings does not know.
	Lookups bool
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
	Deleted int64 `json:"deleted"`
	// LeftOut lines are notifications that no inbox holds: of a user's own action, or past the retention.
	LeftOut  int64 `json:"leftOut"`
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
	checker     checker
	importState importState
	result      ImportResult
	total       int64
	// position is the outbox's at the last commit, and busyAt when it was last seen to move.
	position int64
	busyAt   time.Time
}

// Import adds what is in a file of JSON Lines, whatever the order of the kinds. It alerts nobody and
// overwrites nothing. Every commit leaves the counts exact, so it may run beside a server, and be stopped
// and run again.
//
// The input is read more than once. One that cannot seek is first copied to a temporary file.
func Import(ctx context.Context, s *store.Store, in io.Reader, opts ImportOptions) (result ImportResult, err error) {
	if opts.Types == nil {
		if opts.Types, err = inbox.LoadTypes(ctx, s, nil); err != nil {
			return result, err
		}
	}
	im := &importer{
		ImportOptions: opts, live: s, checker: checker{zone: opts.Zone, now: model.Now(), types: opts.Types},
		importState: importState{placeholders: map[model.ID]placeholder{}, conflicts: map[model.Entity]bool{}},
	}
	if opts.Retention > 0 {
		im.importState.expiredBefore = im.checker.now.Add(-opts.Retention)
	}
	err = withSeeking(in, func(file io.ReadSeeker) error {
		if err := checkIsJSONLines(ctx, file); err != nil {
			return err
		}
		if !opts.DryRun {
			return im.run(ctx, file)
		}
		return s.WithScratch(ctx, func(scratch *store.Store) error {
			im.scratch = scratch
			return im.run(ctx, file)
		})
	})
	return im.result, err
}

func (im *importer) run(ctx context.Context, file io.ReadSeeker) error {
	spans, highest, err := im.scanStages(ctx, file)
	if err != nil {
		return err
	}
	if err := im.importStage(ctx, file, countersStage, spans[countersStage]); err != nil {
		return err
	}
	err = im.reserveCommentIDs(ctx, highest)
	for s := userStage; s < stageCount && err == nil; s++ {
		err = im.importStage(ctx, file, s, spans[s])
	}
	return err
}

// reserveCommentIDs has a running server give new comments ids above all of the file's.
func (im *importer) reserveCommentIDs(ctx context.Context, highest model.ID) error {
	return cmp.Or(im.scratch, im.live).Act(ctx, func(tx *store.Tx) error {
		head := tx.Head()
		head.CommentID = max(head.CommentID, highest)
		im.position, im.busyAt = head.Position, time.Time{}
		return nil
	})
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
			if _, err := decodeLine(text, s, im.checker); err == nil {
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
	if within == (span{}) {
		return nil
	}
	source := func(visit lineVisitor) error {
		return scan(ctx, file, within, func(number int64, text []byte) error {
			if found, comment, err := stageOf(text); err == nil && found == s {
				return visit(line{number: number, comment: comment}, text)
			}
			return nil
		})
	}
	if s == notificationStage {
		source = im.oldestFirst(ctx, source)
	}

	var lines []line
	size := 0
	flush := func() error {
		if err := im.importBatch(ctx, lines); err != nil {
			return fmt.Errorf("import %d lines, beginning with line %d: %w", len(lines), lines[0].number, err)
		}
		lines, size = lines[:0], 0
		return nil
	}
	err := source(func(l line, text []byte) error {
		l.record, l.err = decodeLine(text, s, im.checker)
		lines, size = append(lines, l), size+len(text)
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
		im.importState.batchState = im.preloadLines(tx, lines)
		for i, l := range lines {
			if refusals[i] = l.err; l.err == nil {
				outcomes[i], refusals[i] = l.record.apply(tx, &im.importState)
			}
			if refusals[i] != nil && tx.Comments.Get(l.comment) != nil {
				im.importState.conflicts[model.EntityComment.Of(l.comment)] = true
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
	counts := [...]*int64{lineAdded: &r.Added, linePresent: &r.Present, lineDeleted: &r.Deleted, lineLeftOut: &r.LeftOut}
	for i, l := range lines {
		if refusals[i] != nil {
			im.reject(l.number, refusals[i])
		} else {
			*counts[outcomes[i]]++
		}
	}
	if im.Progress != nil {
		im.Progress(r.Added+r.Present+r.Deleted+r.LeftOut+r.Rejected, im.total)
	}
	return nil
}

// preloadLines reads all that the lines will look at.
func (im *importer) preloadLines(tx *store.Tx, lines []line) batchState {
	var names []string
	var items []model.NotificationKey
	var past []*inbox.PastNotification
	for _, l := range lines {
		switch r := l.record.(type) {
		case *userLine:
			names = append(names, r.user.UsernameKey.String)
		case *itemLine:
			items = append(items, r.item.Key())
		case *notificationLine:
			past = append(past, r.past)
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
	return batchState{
		names: forum.OwnersOf(tx, names), actors: tx.CountActors(items),
		history: inbox.LoadHistory(tx, im.Types, past), numbering: inbox.NumberTypes(tx), push: loadStoredPush(tx, lines),
	}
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
		tx.BeginDelivery()
		apply(tx)
		if im.Lookups {
			inbox.RequestLookups(tx, im.importState.named)
		}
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
		im.preloadLines(live, lines)
		return im.scratch.Act(ctx, func(tx *store.Tx) error {
			tx.Borrow(live)
			apply(tx)
			return nil
		})
	})
}
