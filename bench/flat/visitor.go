package flat

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"tidings/handler"
	"tidings/model"
	"tidings/service"
	"tidings/service/inbox"
	"tidings/service/upkeep"
)

// patience bounds one visit, with the wait for the work that it causes.
const patience = 2 * time.Minute

// Visitor makes the stops of a tour on one server.
type Visitor struct {
	DB         Database
	URL        string
	ServiceKey string
	Client     *http.Client

	holding bool
	taken   int64
}

// HoldTasks makes every sweep and fan-out wait, to be dropped before the next visit. The request that
// erases a user with a million followers can then be undone, and timed again.
func (v *Visitor) HoldTasks(ctx context.Context) error {
	trigger := "CREATE TRIGGER hold BEFORE INSERT ON jobs FOR EACH ROW IF NEW.state = %d THEN SET NEW.state = %d, NEW.run_at = 1 << 62; END IF"
	if v.DB.SQLite {
		trigger = "CREATE TRIGGER hold AFTER INSERT ON jobs WHEN NEW.state = %d BEGIN UPDATE jobs SET state = %d, run_at = 1 << 62 WHERE id = NEW.id; END"
	}
	v.holding = true
	_, err := v.DB.ExecContext(ctx, fmt.Sprintf(trigger, model.JobReady, model.JobRetrying))
	return err
}

// Visit makes a stop, and returns how long its request took. After a write, it waits until the server
// is at rest, and puts back the rows that the stop names.
func (v *Visitor) Visit(ctx context.Context, stop Stop) (took time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", stop.Name(), err)
		}
	}()
	restore, err := v.save(ctx, stop.restores)
	if err != nil {
		return 0, err
	}
	v.taken++
	request := stop.filled("{new}", strconv.FormatInt(unused+v.taken, 10))
	if stop.first.method != "" {
		reply, err := v.send(ctx, stop.first.filled("{new}", strconv.FormatInt(unused+v.taken, 10)))
		if err := cmp.Or(err, v.Settle(ctx)); err != nil {
			return 0, err
		}
		var made inbox.Created
		_ = json.Unmarshal(reply, &made) // Only some replies have an id.
		request = request.filled("{made}", made.ID.String())
	}

	began := time.Now()
	reply, err := v.send(ctx, request)
	if took = time.Since(began); err == nil {
		err = stop.check(reply)
	}
	if err != nil || request.method == http.MethodGet {
		return took, err
	}
	if err := v.Settle(ctx); err != nil {
		return 0, err
	}
	if stop.delivered {
		took = time.Since(began)
	}
	return took, restore()
}

// check makes sure that both sizes do the same work, by failing on a page that is not full.
func (s Stop) check(reply []byte) error {
	if s.items == 0 {
		return nil
	}
	var page service.Page[json.RawMessage]
	if err := json.Unmarshal(reply, &page); err != nil {
		return err
	}
	if len(page.Items) != s.items {
		return fmt.Errorf("the page has %d items, not %d", len(page.Items), s.items)
	}
	return nil
}

// send returns the reply's body, or of a stream nothing, once its first summary has come.
func (v *Visitor) send(ctx context.Context, r request) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, v.URL+r.path, strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+v.ServiceKey)
	req.Header.Set("Content-Type", "application/json")
	for name, value := range map[string]string{"X-User-Id": r.user, "Idempotency-Key": r.key} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	response, err := v.Client.Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return nil, AwaitFrame(bufio.NewReader(response.Body), "summary")
	}
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", r.method, r.path, response.Status, reply)
	}
	return reply, err
}

// AwaitFrame reads a stream up to the start of its next frame with the name.
func AwaitFrame(stream *bufio.Reader, name string) error {
	for {
		if line, err := stream.ReadString('\n'); err != nil || line == "event: "+name+"\n" {
			return err
		}
	}
}

// Settle returns once every event is delivered, and every task is done or dropped.
func (v *Visitor) Settle(ctx context.Context) error {
	for ; ; time.Sleep(time.Millisecond) {
		reply, err := v.send(ctx, request{method: http.MethodGet, path: handler.Prefix + "/admin/status"})
		var status upkeep.Status
		if err == nil {
			err = json.Unmarshal(reply, &status)
		}
		if err == nil && v.holding && status.Retrying > 0 {
			_, err = v.DB.ExecContext(ctx, "DELETE FROM jobs WHERE state = ?", model.JobRetrying)
		}
		if err != nil || status.Pending != nil && *status.Pending == 0 {
			return err
		}
	}
}

// save reads the row, if there is one, that each "table WHERE condition" names. restore puts them back.
// While tasks run, a deletion cannot be undone, so only inboxes and jobs are.
func (v *Visitor) save(ctx context.Context, names []string) (restore func() error, err error) {
	var statements []string
	var args [][]any
	for _, name := range names {
		table, _, _ := strings.Cut(name, " ")
		if !v.holding && table != "inboxes" && table != "jobs" {
			continue
		}
		row, err := v.row(ctx, name)
		if err != nil {
			return nil, err
		}
		statements, args = append(statements, "DELETE FROM "+name), append(args, nil)
		if row != nil {
			statements, args = append(statements, "INSERT INTO "+table+" VALUES (?"+strings.Repeat(",?", len(row)-1)+")"), append(args, row)
		}
	}
	return func() (err error) {
		for i, statement := range statements {
			_, failed := v.DB.ExecContext(ctx, statement, args[i]...)
			err = errors.Join(err, failed)
		}
		return err
	}, nil
}

func (v *Visitor) row(ctx context.Context, name string) (values []any, err error) {
	found, err := v.DB.QueryContext(ctx, "SELECT * FROM "+name)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	columns, err := found.Columns()
	if err != nil || !found.Next() {
		return nil, cmp.Or(err, found.Err())
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	return values, found.Scan(targets...)
}
