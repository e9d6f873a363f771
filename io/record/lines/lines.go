// Package lines is the format in which each line is a record.
//
// LF, CRLF and CR end lines. Fields are counted from 1, between runs of spaces and tabs
// or between the query's delimiters.
package lines

import (
	"cmp"
	"context"
	"encoding/gob"
	"sync"
	"sync/atomic"

	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/jsonl"
	"github.com/beamtally/beamtally/io/storage"
)

func init() { gob.Register(Format{}) }

// Format is a [record.Format].
type Format struct {
	// Text says how bytes become text.
	Text blocks.Settings
	// Terminator, if set, ends records in place of LF, CRLF and CR.
	Terminator string
	// Delimiter is between fields, unless the request has its own.
	Delimiter string
	// CutAt, if set, ends each whole line where it last occurs.
	CutAt string
}

// boundary returns where blocks of whole lines, or of words, may be cut.
func (f Format) boundary(words bool) blocks.Boundary {
	switch {
	case f.Terminator != "":
		return blocks.Delimiter(f.Terminator)
	case words:
		return blocks.WordEnds
	}
	return blocks.LineEnds
}

// Splittable is true for UTF-8 that is plain, or in a large bzip2 file.
func (f Format) Splittable(file record.File) bool {
	return f.Text.Splittable(file) && f.boundary(false).IsLocal()
}

// Open returns the lines that start within r.
func (f Format) Open(config storage.Config, r record.Range, request record.Request) (record.Source, error) {
	text := blocks.NewReader(config, r, f.Text, f.boundary(request.WordsWillDo))
	if !request.WantsHead && request.Pick == nil {
		return f.Continue(text, r.File, request, nil)
	}
	return blocks.AfterHead(text, func(head []byte, _ bool) (record.Source, error) {
		return f.Continue(text, r.File, request, head)
	}), nil
}

// Continue is Open for a file whose head has been read, if the request needs that.
func (f Format) Continue(text *blocks.Reader, file record.File, request record.Request, head []byte) (record.Source, error) {
	request.Delimiter = cmp.Or(request.Delimiter, f.Delimiter)
	rules, err := compile(request)
	rules.cutAt = []byte(f.CutAt)
	rules.dropsMarks = !f.Text.Raw && f.Terminator == ""
	text.CheckEncoding(request.Wanted == nil) // in a log, it may be why no date is found
	s := &source{text: text, rules: rules, terminator: []byte(f.Terminator), position: file.Position, head: head}
	if err == nil && f.Terminator == "" {
		s.member, err = jsonl.PickInLines(head, request)
	}
	return s, err
}

type source struct {
	text       *blocks.Reader
	rules      rules
	terminator []byte
	position   uint64
	head       []byte
	member     string
	lines      atomic.Int64
}

// parsers are large, and a job may read a great many files.
var parsers = sync.Pool{New: func() any { return &parser{} }}

func (s *source) Each(ctx context.Context, use func(*record.Batch) error) error {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.rules, p.batch.Head, p.batch.Member, p.members = s.rules, s.head, s.member, nil
	if s.member != "" {
		p.members = jsonl.NewMemberFinder(s.member, &p.batch)
	}
	return s.text.Each(ctx, func(block *blocks.Block) error {
		p.batch.Text, p.batch.Position = block.Text, s.position+uint64(block.Offset)
		lines, err := p.parse(s.terminator, block.KnownASCII, use)
		block.Text, p.batch.Text = p.batch.Text, nil
		s.lines.Add(int64(lines))
		return err
	})
}

func (s *source) Close() record.Stats {
	stats := s.text.Close()
	stats.Records = s.lines.Load()
	return stats
}
