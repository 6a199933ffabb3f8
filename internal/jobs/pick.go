package jobs

import (
	"tidings/internal/store"
	"tidings/model"
)

const (
	// Past these bounds a worker claims only the jobs that its slots need to stay busy.
	maxAhead = 2000
	maxBytes = 16 << 20

	// One turn's search for other keys reads at most this much of an index.
	walkPages    = 16
	walkPageSize = 64
)

// room is how many more jobs the worker should hold. It claims ahead in step with what it has just
// finished, so quick jobs come in large batches while slow ones are left for other workers.
func (w *worker) room(held load) int {
	if held.bytes >= maxBytes {
		return 0
	}
	return w.Concurrency*3/2 + min(3*w.unsettled.count(), maxAhead) - held.jobs
}

// keysWanted is how many more keys would fill every slot, with some to spare so that busy keys
// must take turns with others.
func (w *worker) keysWanted(held load) int {
	return w.Concurrency + w.Concurrency/8 + 1 - held.keys
}

// pick chooses jobs to claim, at a cost that does not depend on the backlog. Of each key it takes the
// first ready jobs or none, and none while another worker has that key, which keeps keys in order.
func (w *worker) pick(q store.Queue, held load) (ids []model.ID) {
	closed := q.Promote(model.Now())
	seen := map[string]bool{}
	if room := w.room(held); room > 0 {
		oldest := q.Oldest(room)
		exhausted := len(oldest) < room
		for _, job := range oldest {
			if held.bytes >= maxBytes {
				exhausted = false
				break
			}
			if closed[job.Key] {
				continue
			}
			if !seen[job.Key] && !w.pool.holds(job.Key) {
				held.keys++
			}
			ids, seen[job.Key], held.bytes = append(ids, job.ID), true, held.bytes+job.Size
		}
		if exhausted {
			return ids
		}
	}
	return append(ids, w.walk(q, w.keysWanted(held), func(key string) bool {
		return !closed[key] && !seen[key] && !w.pool.holds(key)
	})...)
}

// walk finds the first jobs of keys that are hidden behind a few busy ones. It goes round the keys
// from where it last stopped, and leaps over the rest of a key's backlog at the end of each page.
func (w *worker) walk(q store.Queue, wanted int, free func(key string) bool) (ids []model.ID) {
	for page := 0; page < walkPages && len(ids) < wanted; page++ {
		jobs := q.ByKey(w.walked, walkPageSize)
		for i, job := range jobs {
			if len(ids) == wanted {
				return ids
			}
			if w.walked = &job.Key; (i == 0 || job.Key != jobs[i-1].Key) && free(job.Key) {
				ids = append(ids, job.ID)
			}
		}
		if len(jobs) < walkPageSize {
			w.walked = nil
			break
		}
	}
	return ids
}
