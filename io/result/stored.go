package result

import (
	"context"
	"slices"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/lines"
	"github.com/beamtally/beamtally/io/storage"
)

// A Stored result is one that has been listed, to be read.
type Stored struct {
	// Parts holds the files to read.
	Parts []storage.Info
	// Description is nil for format 0, for Hadoop's results and for a single file.
	Description *Description
	// Marked is set if there is a _SUCCESS, or else just one file.
	Marked  bool
	Storage storage.Config
}

// Open lists a job's folder or, as -getmerge leaves it, a single file.
func Open(ctx context.Context, config storage.Config, name string) (*Stored, error) {
	matches, exact, err := config.Glob(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 || !exact {
		return nil, config.Missing("result", name, true)
	}
	stored := &Stored{Parts: matches, Marked: true, Storage: config}
	if matches[0].Kind != storage.Folder {
		return stored, nil
	}
	files, err := config.FileSystem(matches[0].Path)
	if err != nil {
		return nil, err
	}
	entries, err := files.List(ctx, matches[0].Path)
	if err != nil {
		return nil, err
	}
	stored.Marked = slices.ContainsFunc(entries, func(e storage.Info) bool { return e.Path.Base() == Success })
	stored.Description, err = Describe(ctx, files, entries)
	stored.Parts = slices.DeleteFunc(entries, func(e storage.Info) bool { return e.Path.IsHidden() })
	if slices.ContainsFunc(stored.Parts, func(e storage.Info) bool { return !IsPart(e) }) {
		stored.Description = nil // it does not cover these
	}
	return stored, err
}

// ReadPart calls use with each row of a part. Without a description, the rows must be
// counts, in a format that their first line shows; separator is then that of TSV. It
// returns the layout.
func (s *Stored) ReadPart(ctx context.Context, part storage.Info, separator string, use func(key []byte, count int64)) (layout Layout, err error) {
	var decoder *Decoder
	format := lines.Format{Text: blocks.Settings{Raw: true, MaxLine: blocks.LargestMaxLine}}
	if s.Description != nil && s.Description.Layout.Records != nil {
		return layout, fault.Params("%s holds records, and not keys; read it as the input of a job", part.Path.Dir())
	}
	if s.Description != nil {
		layout = s.Description.Layout
		decoder, format.Terminator = NewDecoder(layout), "\n" // a key may hold CR
	}
	number := 0
	split := record.Split{Ranges: []record.Range{{File: record.NewFile(part), End: part.Size}}, Formats: []record.Format{format}, Storage: s.Storage}
	err = record.EachRecord(ctx, split, func(line []byte) error {
		if decoder == nil {
			layout = GuessLayout(line, separator)
			decoder = NewDecoder(layout)
		}
		number++
		key, count, isRow, err := decoder.Decode(line)
		if err != nil {
			return fault.Input("line %d of %s %w: %.100q", number, part.Path, err, line)
		}
		if isRow {
			use(key, count)
		}
		return nil
	})
	if err == nil && decoder != nil && decoder.Finish() != nil {
		return layout, fault.Input("the last line of %s %w", part.Path, ErrNotARow)
	}
	return layout, err
}
