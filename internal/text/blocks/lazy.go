package blocks

import (
	"context"
	"sync"

	"github.com/beamtally/beamtally/io/record"
)

// AfterHead returns a source that is set up by the head of its text, when that is first read.
func AfterHead(text *Reader, start func(head []byte, isAll bool) (record.Source, error)) record.Source {
	return &lazySource{text: text, start: start}
}

type lazySource struct {
	text  *Reader
	start func([]byte, bool) (record.Source, error)

	once   sync.Once
	source record.Source
	err    error
}

func (s *lazySource) Each(ctx context.Context, use func(*record.Batch) error) error {
	s.once.Do(func() {
		var head []byte
		var isAll bool
		if head, isAll, s.err = s.text.Head(ctx); s.err == nil {
			s.source, s.err = s.start(head, isAll)
		}
	})
	if s.err != nil {
		return s.err
	}
	return s.source.Each(ctx, use)
}

func (s *lazySource) Close() record.Stats {
	if s.err != nil || s.source == nil {
		return s.text.Close()
	}
	return s.source.Close()
}
