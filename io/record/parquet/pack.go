package parquet

import (
	"bytes"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/beamtally/beamtally/io/record"
)

// A packer copies the wanted rows of a table without lists, column by column, into small files. So each
// goroutine encodes its own, and the one writer only joins their pages.
type packer struct {
	source *source
	file   *parquet.Writer //nolint:staticcheck // the generic one wants a Go type for its rows
	bytes  bytes.Buffer
	packed record.Packed
	// wanted has 1 for each row of a batch that is.
	wanted [batchSize]uint8
}

// packedSize is about the most that one such file takes.
const packedSize = 8 << 20

func (p *packer) read(g group, use func(*record.Batch) error) error {
	parsed, err := p.source.table.Shape.(shape).parse()
	if err != nil {
		return err
	}
	if p.file == nil {
		p.file = newFile(&p.bytes, parsed.schema)
	}
	var readers []*columnReader
	for i, chunk := range g.ColumnChunks() {
		readers = append(readers, newColumnReader(parsed.columns[i], chunk))
		defer readers[i].Close()
	}
	for row := int64(0); row < g.NumRows(); {
		wanted := p.choose(p.source.File.Position+uint64(g.firstRow+row), min(g.NumRows()-row, batchSize))
		for i, to := range p.file.ColumnWriters() {
			if err := readers[i].copyTo(to, wanted); err != nil {
				return err
			}
		}
		row += int64(len(wanted))
		if row == g.NumRows() || p.file.Size() >= packedSize {
			if err := p.deliver(use); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *packer) choose(position uint64, rows int64) []uint8 {
	wanted := p.wanted[:rows]
	for i := range wanted {
		var one uint8
		if p.source.request.Wanted(position + uint64(i)) {
			one = 1
		}
		wanted[i], p.packed.Wanted = one, p.packed.Wanted+int64(one)
	}
	p.packed.Read += rows
	return wanted
}

func (r *columnReader) copyTo(to *parquet.ColumnWriter, wanted []uint8) error {
	for len(wanted) > 0 {
		n, err := r.ReadValues(r.values[:len(wanted)])
		if errors.Is(err, io.EOF) && n < len(wanted) {
			return errFewerValues
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		kept := 0
		for i, one := range wanted[:n] {
			r.values[kept] = r.values[i]
			kept += int(one)
		}
		if _, err := to.WriteRowValues(r.values[:kept]); err != nil {
			return err
		}
		wanted = wanted[n:]
	}
	return nil
}

func (p *packer) deliver(use func(*record.Batch) error) error {
	if err := p.file.Close(); err != nil {
		return err
	}
	if p.packed.Wanted > 0 {
		p.packed.Rows = shape{}.AppendRow(p.packed.Rows, p.bytes.Bytes(), "", wholeFile)
	}
	err := use(&record.Batch{Packed: &p.packed})
	p.packed = record.Packed{Rows: p.packed.Rows[:0]}
	p.bytes.Reset()
	p.file.Reset(&p.bytes)
	return err
}
