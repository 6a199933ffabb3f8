package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"tidings/model"
)

func TestTheSchemaHasTheColumnsOfTheModels(t *testing.T) {
	s := migrated(t, place(t))
	for _, shape := range []*shape{
		shapeOf[model.Head](), shapeOf[model.OutboxChunk](), shapeOf[model.Cursor](), shapeOf[model.Job](), shapeOf[model.IdempotencyRecord](),
		shapeOf[model.Tombstone](), shapeOf[model.User](), shapeOf[model.Post](), shapeOf[model.Comment](), shapeOf[model.Like](),
		shapeOf[model.Follow](), shapeOf[model.Subscription](), shapeOf[model.Mute](), shapeOf[model.Block](), shapeOf[model.Lookup](), shapeOf[model.Report](), shapeOf[model.NotificationType](), shapeOf[model.Announcement](),
		shapeOf[model.Inbox](), shapeOf[model.Notification](), shapeOf[model.Delivery](), shapeOf[subtotal](),
		shapeOf[model.Identity](), shapeOf[model.GroupState](), shapeOf[model.ConfirmedBlock](), shapeOf[model.Arrival](),
	} {
		rows, err := s.reader.QueryContext(t.Context(), "SELECT * FROM "+shape.table)
		require.NoError(t, err)
		columns, err := rows.Columns()
		require.NoError(t, err)
		require.NoError(t, rows.Err())
		require.NoError(t, rows.Close())
		assert.ElementsMatch(t, names(shape.columns), columns, shape.table)
	}
}

var (
	tableLine  = regexp.MustCompile(`^(?:(?:CREATE|ALTER) TABLE (?:IF NOT EXISTS )?|CREATE (?:UNIQUE )?INDEX \w+ ON )(\w+)`)
	columnLine = regexp.MustCompile(`(?:^  |ADD COLUMN )([a-z_]+) `)
	keyLine    = regexp.MustCompile(`^  PRIMARY KEY (\(.*\))`)
	indexLine  = regexp.MustCompile(`(UNIQUE )?(?:KEY|INDEX) (\w+) (?:ON \w+ )?(\(.*\))`)
)

// declared lists the columns, keys and indexes in a dialect's migrations.
func declared(t *testing.T, dialect string) (parts []string) {
	t.Helper()
	files, err := fs.Glob(migrations, "migrations/"+dialect+"/*.sql")
	require.NoError(t, err)
	var text []byte
	for _, file := range files {
		content, err := migrations.ReadFile(file)
		require.NoError(t, err)
		text = append(text, content...)
	}
	var table string
	for line := range strings.Lines(string(text)) {
		if m := tableLine.FindStringSubmatch(line); m != nil {
			table = m[1]
		}
		if table == "locks" { // SQLite has one writer, and needs none.
			continue
		}
		if m := columnLine.FindStringSubmatch(line); m != nil {
			if parts = append(parts, table+"."+m[1]); strings.Contains(line, "PRIMARY KEY") {
				parts = append(parts, table+" key ("+m[1]+")")
			}
		} else if m := keyLine.FindStringSubmatch(line); m != nil {
			parts = append(parts, table+" key "+m[1])
		} else if m := indexLine.FindStringSubmatch(line); m != nil {
			parts = append(parts, table+" "+strings.Join(m[1:], ""))
		}
	}
	return parts
}

func TestBothMigrationsDeclareTheSame(t *testing.T) {
	parts := declared(t, "mysql")
	assert.Subset(t, parts, []string{"users.locale", "users key (id)", "users UNIQUE users_by_name(username_key)", "mutes key (user_id, muted_id)"})
	assert.ElementsMatch(t, parts, declared(t, "sqlite"))
}

func TestSeveralServersMigrateAtOnce(t *testing.T) {
	opts := place(t)
	var group errgroup.Group
	for _, s := range []*Store{connect(t, opts), connect(t, opts), connect(t, opts), connect(t, opts)} {
		group.Go(func() error {
			version, err := s.Migrate(t.Context())
			assert.Positive(t, version)
			return err
		})
	}
	require.NoError(t, group.Wait())
	within(t, connect(t, opts).Read, func(tx *Tx) { assert.NotNil(t, tx.heads.Get(headID)) })
}

func TestANewDatabaseHasAnIDAndATime(t *testing.T) {
	var first, second model.Identity
	within(t, migrated(t, place(t)).Read, func(tx *Tx) { first = tx.Identity() })
	within(t, migrated(t, place(t)).Read, func(tx *Tx) { second = tx.Identity() })
	assert.Regexp(t, "^[0-9a-f]{16}$", first.DatabaseID)
	assert.NotEqual(t, first.DatabaseID, second.DatabaseID)
	assert.NotEqual(t, first.OutboxID, second.OutboxID)
	assert.WithinDuration(t, time.Now(), first.CreatedAt.Std(), 10*time.Minute)
}

func TestANewerSchemaIsRefused(t *testing.T) {
	s := migrated(t, place(t))
	within(t, s.Write, func(tx *Tx) { tx.exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)") })
	_, err := s.Migrate(t.Context())
	assert.ErrorContains(t, err, "schema is version 9999")
}

func TestSQLiteKeepsItsDataUnderAnOddPath(t *testing.T) {
	opts := Options{DataDir: filepath.Join(t.TempDir(), "论坛 data?mode=memory#100%", "new")}
	first := migrated(t, opts)
	within(t, first.Write, func(tx *Tx) { tx.Posts.Add(model.Post{ID: 1, Title: "kept"}) })
	require.NoError(t, first.Close())

	_, err := os.Stat(filepath.Join(opts.DataDir, SQLiteFile))
	require.NoError(t, err)
	within(t, migrated(t, opts).Read, func(tx *Tx) { assert.Equal(t, &model.Post{ID: 1, Title: "kept"}, tx.Posts.Get(1)) })
}
