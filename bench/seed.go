package bench

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
)

// seed writes the forum straight into the database, since the API would take far longer.
func (s *site) seed(ctx context.Context) error {
	f := s.forum
	err := s.insert(ctx, "users (id, username, username_key, created_at)", f.Users, func(id int64) string {
		return fmt.Sprintf("%d,'user%07[1]d','user%07[1]d',1", id)
	})
	if err != nil {
		return err
	}
	err = s.insert(ctx, "posts (id, author_id, title, created_at)", f.Posts, func(id int64) string {
		return fmt.Sprintf("%d,%d,'Post %[1]d',1", id, f.Author(id))
	})
	if err != nil {
		return err
	}
	counters := []string{fmt.Sprintf("UPDATE heads SET user_count = %d", f.Users)}
	if f.Comments {
		err = s.insert(ctx, "comments (id, post_id, author_id, content, created_at)", f.Posts, func(id int64) string {
			return fmt.Sprintf("%d,%[1]d,%d,'First!',1", id, f.Commenter(id))
		})
		counters = append(counters, fmt.Sprintf("UPDATE heads SET comment_id = %d", f.Posts), "UPDATE posts SET comment_count = 1, last_comment_at = 1")
	}
	if err == nil && !s.isBaseline() {
		_, err = s.db.ExecContext(ctx, strings.Join(counters, ";"))
	}
	return err
}

// insert adds the rows numbered 1 to count by multi-row statements. row returns one's values as SQL.
func (s *site) insert(ctx context.Context, into string, count int64, row func(n int64) string) error {
	const rowsPerStatement = 5000
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(2)
	if s.sqlite {
		writers.SetLimit(1)
	}
	for first := int64(1); first <= count && ctx.Err() == nil; first += rowsPerStatement {
		writers.Go(func() error {
			rows := make([]string, min(rowsPerStatement, count-first+1))
			for i := range rows {
				rows[i] = row(first + int64(i))
			}
			if _, err := s.db.ExecContext(ctx, insertStatement(into, rows)); err != nil {
				return fmt.Errorf("seed %s: %w", into, err)
			}
			return nil
		})
	}
	return writers.Wait()
}

func insertStatement(into string, rows []string) string {
	return "INSERT INTO " + into + " VALUES (" + strings.Join(rows, "),(") + ")"
}
