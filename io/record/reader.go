package record

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/beamtally/beamtally/internal/ahead"
	"github.com/beamtally/beamtally/io/storage"
)

// A Reader shares the records of a split among goroutines. Each takes a range of its
// own while there are any, and then helps with another's.
type Reader struct {
	// Claim, if set, is asked before each range is begun. Once it refuses, the rest is left unread.
	Claim func() bool

	split Split
	query Query
	// conditions are those of the split, unless err says why not.
	conditions []Condition
	err        error

	mu     sync.Mutex
	unread []Range
	// fetching holds the content of the first unread ranges, or nil for those that are not small files.
	fetching     []*ahead.Future[[]byte]
	fetchingSize int64
	active       []*openRange
	stats        Stats
	invalid      File
}

type openRange struct {
	Source
	file  File
	start int64
	users int
}

// NewReader returns a reader of what query asks for.
func NewReader(split Split, query Query) *Reader {
	r := &Reader{split: split, query: query, unread: split.Ranges}
	for _, text := range split.Where {
		condition, err := ParseCondition(text)
		r.conditions, r.err = append(r.conditions, condition), cmp.Or(r.err, err)
	}
	return r
}

// Each is that of a [Source], for the whole split. Errors in reading name their file.
func (r *Reader) Each(ctx context.Context, use func(*Batch) error) error {
	var useErr error
	for r.err == nil {
		open, err := r.take(ctx)
		if open == nil {
			return err
		}
		answerer := NewAnswerer(r.query, r.conditions, open.file.Path)
		err = open.Each(ctx, func(batch *Batch) error {
			batch.File = open.file.Position + 1 // 0 is for strings
			useErr = answerer.Answer(batch, use)
			return useErr
		})
		r.release(open, answerer.filtered)
		if err != nil {
			return cmp.Or(useErr, storage.Name(open.file.Path, err))
		}
	}
	return r.err
}

func (r *Reader) take(ctx context.Context) (*openRange, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unread) > 0 && r.Claim != nil && !r.Claim() {
		r.unread = nil
	}
	if len(r.unread) > 0 {
		next := r.unread[0]
		r.fetchAhead(ctx)
		next.File.fetched, r.fetching = r.fetching[0], r.fetching[1:]
		if next.File.fetched != nil {
			r.fetchingSize -= next.File.Size
		}
		request := NewAnswerer(r.query, r.conditions, next.File.Path).Request()
		source, err := r.split.Formats[next.File.Format].Open(r.split.Storage, next, request)
		if err != nil {
			return nil, storage.Name(next.File.Path, err)
		}
		open := &openRange{source, next.File, next.Start, 1}
		r.unread, r.active = r.unread[1:], append(r.active, open)
		return open, nil
	}
	if len(r.active) == 0 {
		return nil, nil
	}
	open := slices.MinFunc(r.active, func(a, b *openRange) int { return a.users - b.users })
	open.users++
	return open, nil
}

// fetchAhead reads the next small remote files whole, since the wait for each would be most of the work.
func (r *Reader) fetchAhead(ctx context.Context) {
	const small, most = 1 << 20, 4 << 20
	for len(r.fetching) < min(len(r.unread), storage.Overlap(r.unread[0].File.Path)) && r.fetchingSize < most {
		next := r.unread[len(r.fetching)]
		var content *ahead.Future[[]byte]
		if file := next.File; !file.Path.IsLocal() && file.Size <= small && next.End-next.Start == file.Size {
			r.fetchingSize += file.Size
			content = ahead.Start(func() ([]byte, error) { return file.readAll(ctx, r.split.Storage) })
		}
		r.fetching = append(r.fetching, content)
	}
}

func (r *Reader) release(open *openRange, filtered int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = slices.DeleteFunc(r.active, func(other *openRange) bool { return other == open })
	r.stats.Filtered += filtered
	open.users--
	if open.users > 0 {
		return
	}
	stats := open.Close()
	if stats.Records > 0 || len(stats.Table.Columns) > 0 {
		stats.Table.File, stats.Table.Position = open.file.Path, open.file.Position+uint64(open.start)
		r.stats.Table.Add(stats.Table)
	}
	r.stats.Bytes += stats.Bytes
	r.stats.Records += stats.Records
	if stats.InvalidText && (!r.stats.InvalidText || open.file.Position < r.invalid.Position) {
		r.stats.InvalidText, r.invalid = true, open.file
	}
}

// Stats returns what has been read, once all calls of Each have returned. If some text
// was invalid, it also returns the first file with such text.
func (r *Reader) Stats() (Stats, File) { return r.stats, r.invalid }

// EachRecord calls use with each whole record of a split, in order.
func EachRecord(ctx context.Context, split Split, use func(text []byte) error) error {
	return NewReader(split, Query{}).Each(ctx, func(batch *Batch) error {
		for _, span := range batch.Records {
			if err := use(span.In(batch.Text)); err != nil {
				return err
			}
		}
		return nil
	})
}
