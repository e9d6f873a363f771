package parquet

import (
	"bytes"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/beamtally/beamtally/io/record"
)

// A smallFile is one that a goroutine encodes on its own, so that the one writer only joins their pages.
type smallFile struct {
	*parquet.Writer
	bytes bytes.Buffer
}

// packedSize is about the most that one such file takes.
const packedSize = 8 << 20

func newSmallFile(schema *parquet.Schema) *smallFile {
	f := &smallFile{}
	f.Writer = newFile(&f.bytes, schema)
	return f
}

func (f *smallFile) reset() {
	f.bytes.Reset()
	f.Reset(&f.bytes)
}

// A packer copies the wanted rows of a table, column by column, into small files.
type packer struct {
	source *source
	file   *smallFile
	packed record.Packed
	// wanted lists the rows of a batch that are.
	wanted [batchSize]uint16
	values []parquet.Value
}

func (p *packer) read(g group, use func(*record.Batch) error) error {
	parsed, err := p.source.table.Shape.(shape).parse()
	if err != nil {
		return err
	}
	if p.file == nil {
		p.file = newSmallFile(parsed.schema)
	}
	reader := p.source.openGroup(g, p.source.allColumns())
	defer reader.close()
	for err == nil && reader.row < reader.rows {
		err = p.copySome(reader, p.source.File.Position+uint64(g.firstRow+reader.row))
		if err == nil && (reader.row == reader.rows || p.file.Size() >= packedSize) {
			err = p.deliver(use)
		}
	}
	return err
}

func (p *packer) copySome(reader *groupReader, position uint64) error {
	rows, err := reader.next()
	if err != nil {
		return err
	}
	wanted := p.choose(position, rows)
	for i, to := range p.file.ColumnWriters() {
		if err := p.gather(&reader.columns[i], wanted); err != nil {
			return err
		}
		if _, err := to.WriteRowValues(p.values); err != nil {
			return err
		}
	}
	return nil
}

// gather sets the values to those of some current rows.
func (p *packer) gather(c *columnReader, rows []uint16) error {
	// The library makes the values of a page about so many times as fast as we can. It has no joined row.
	const speedOfLibrary = 5
	p.values = p.values[:0]
	if len(rows)*speedOfLibrary < c.current || c.page == &c.joined {
		for _, row := range rows {
			for at, end := c.start(int(row)), c.start(int(row)+1); at < end; at++ {
				repetition, definition := c.page.levels(at)
				p.values = append(p.values, c.toWrite(c.page.value(at), repetition, definition))
			}
		}
		return nil
	}
	first, size := c.start(0), c.start(c.current)-c.start(0)
	all := slices.Grow(p.values, size)[:size]
	p.values = all[:0]
	if err := c.pages.fill(all, first); err != nil {
		return err
	}
	for _, row := range rows { // the wanted ones move up over the others
		for at, end := c.start(int(row)), c.start(int(row)+1); at < end; at++ {
			p.values = append(p.values, all[at-first])
		}
	}
	return nil
}

func (p *packer) choose(position uint64, rows int) []uint16 {
	n := 0
	for row := range rows {
		p.wanted[n] = uint16(row)
		if p.source.request.Wanted(position + uint64(row)) {
			n++
		}
	}
	p.packed.Read, p.packed.Wanted = p.packed.Read+int64(rows), p.packed.Wanted+int64(n)
	return p.wanted[:n]
}

func (p *packer) deliver(use func(*record.Batch) error) error {
	if err := p.file.Close(); err != nil {
		return err
	}
	if p.packed.Wanted > 0 {
		p.packed.Rows = shape{}.AppendRow(p.packed.Rows, p.file.bytes.Bytes(), "", wholeFile)
	}
	err := use(&record.Batch{Packed: &p.packed})
	p.packed = record.Packed{Rows: p.packed.Rows[:0]}
	p.file.reset()
	return err
}
