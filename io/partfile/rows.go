package partfile

import (
	"bytes"
	"context"
	"io"
	"os"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/transforms/tally"
)

// rows is how the rows of a part become its file.
type rows struct {
	layout result.Layout
	codec  codec.Codec
	// suffix ends the file's name.
	suffix    string
	rendering tally.Rendering
	// begin writes what comes before the rows, and returns what takes them.
	begin func(io.Writer) (io.WriteCloser, error)
	// oneLineEach is set if a line end in a key would read as the start of another count.
	oneLineEach bool
}

// rowsOf returns how runs are written. With repeat, each key is written as often as it was counted.
func (p Params) rowsOf(runs tally.Runs, repeat bool) (rows, error) {
	if runs.Schema().Records && runs.Table().Shape != nil {
		return p.recordRows(runs.Table())
	}
	layout := p.layout(runs.Schema())
	layout.Counts = layout.Counts && !repeat
	// Lines of a file hold line ends only if they have a record delimiter, and are then written as they are.
	areLines := runs.Schema().Records && runs.Table().File != ""
	return rows{
		layout: layout, codec: p.Compress, suffix: p.Compress.Suffix(),
		oneLineEach: layout.Format == TSV && !layout.Escaped && layout.Counts && !areLines && !strings.Contains(layout.Separator, "\n"),
		rendering:   tally.Rendering{Append: result.NewEncoder(layout).Append, Repeat: repeat},
		begin: func(w io.Writer) (_ io.WriteCloser, err error) {
			if header := layout.Header(); header != "" {
				_, err = io.WriteString(w, header)
			}
			return record.NopCloser{Writer: w}, err
		},
	}, nil
}

func (p Params) recordRows(table record.Table) (rows, error) {
	shape, countColumn := table.Shape, ""
	converts := p.Format != "" && (p.Format != JSON || !table.IsOpen())
	if converts {
		shape = result.Convert(table, p.Format)
	}
	if !p.KeysOnly {
		countColumn = result.CountColumn(table.Columns)
	}
	dialect := shape.Dialect()
	r := rows{
		layout: result.Layout{Records: &dialect, Counts: !p.KeysOnly}, codec: p.Compress, suffix: p.Compress.Suffix(),
		rendering: tally.Rendering{First: table.Doubtful, Unchanged: !converts && p.KeysOnly, Append: func(dst, text []byte, count int64) []byte {
			return shape.AppendRow(dst, text, countColumn, count)
		}},
		begin: func(w io.Writer) (io.WriteCloser, error) { return shape.NewWriter(w, countColumn) },
	}
	if dialect.Format == "parquet" { // which compresses its own pages
		r.codec, r.suffix = codec.None, ".parquet"
		if p.Dir == Stdout && stdout.IsTerminal(os.Stdout) {
			return r, fault.Params("Parquet is not for a terminal; name an output folder, or add partfile.Params.Format=csv")
		}
	}
	return r, nil
}

// write merges runs into a whole file.
func (r rows) write(ctx context.Context, runs tally.Runs, w io.Writer) (tally.Totals, error) {
	packed, err := r.codec.NewWriter(w)
	if err != nil {
		return tally.Totals{}, err
	}
	file, err := r.begin(packed)
	if err != nil {
		return tally.Totals{}, err
	}
	var lines int64
	r.rendering.Write = func(chunk []byte) error {
		if r.oneLineEach {
			lines += int64(bytes.Count(chunk, []byte{'\n'}))
		}
		_, err := file.Write(chunk)
		return err
	}
	totals, err := runs.Render(ctx, r.rendering)
	if err == nil && lines > totals.Written {
		err = fault.Input("a key has a line end, which would read as another row of TSV\nAdd partfile.Params.Format=csv, or set tally.Schema.AnyText in the job")
	}
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return totals, err // unclosed, so that what was printed does not look whole
	}
	return totals, packed.Close()
}
