package dedup

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"

	"github.com/beamtally/beamtally/internal/engine"
	"github.com/beamtally/beamtally/internal/stage"
	"github.com/beamtally/beamtally/internal/text/field"
	"github.com/beamtally/beamtally/internal/text/fold"
	"github.com/beamtally/beamtally/internal/text/lines"
)

// With a Field, each key starts with one of these.
const (
	withField    = '0'
	withoutField = '1'
)

type job struct {
	Params
	// Ordered is set if the input's lines have positions.
	Ordered bool
}

func (j job) Validate() error {
	if j.Order == FirstSeen && !j.Ordered {
		return errors.New("strings have no order to keep; give dedup the splits of textfile.Splits")
	}
	return j.Params.Validate()
}

func (job) Unit() lines.Unit { return lines.Line }

// keyIsLine reports whether lines are compared as they are.
func (j job) keyIsLine() bool { return j.Field == 0 && !j.IgnoreCase }

func (j job) View() (view engine.View) {
	if !j.keyIsLine() {
		view.Layout = engine.FirstLine
	}
	if j.Repeated {
		view.MinCount = 2
	}
	return view
}

func (j job) NewTokenizer(collector *engine.Collector) (stage.Tokenizer, error) {
	selector, err := field.New(j.Field, j.Delimiter)
	return &keyer{job: j, selector: selector, table: collector.NewTable()}, err
}

// keyer files each line under what is compared of it.
type keyer struct {
	job
	selector   field.Selector
	table      *engine.Table
	totals     engine.Totals
	key, value []byte
}

func (k *keyer) Tokenize(block *lines.Block) error {
	for batch := range block.Lines() {
		k.totals.Records += int64(len(batch))
		if k.keyIsLine() && k.Order != FirstSeen {
			k.table.Add(block.Text, batch)
			continue
		}
		for _, line := range batch {
			k.putFirst(line.In(block.Text), block.Position+uint64(line.Start))
		}
	}
	k.table.Settle()
	return k.table.Err()
}

func (k *keyer) putFirst(line []byte, position uint64) {
	if k.keyIsLine() {
		k.table.PutFirst(line, position, nil)
		return
	}
	if !k.Ordered {
		position = 0
	}
	start, end, ok := k.selector.Find(line)
	key := k.key[:0]
	if k.Field != 0 {
		key = append(key, withField)
	}
	switch {
	case !ok:
		k.totals.Unmatched.See(position, line)
		// A key that no other line has. Its position will do, if it has one.
		key = binary.BigEndian.AppendUint64(append(key[:0], withoutField), position)
		if !k.Ordered {
			key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, rand.Uint64()), rand.Uint64())
		}
	case k.IgnoreCase:
		key = fold.Append(key, k.selector.Value(line[start:end], &k.value))
	default:
		key = engine.AppendBytes(key, k.selector.Value(line[start:end], &k.value))
	}
	k.table.PutFirst(key, position, line)
	k.key = key
}

func (k *keyer) Flush() (engine.Totals, error) {
	totals := k.totals
	k.totals = engine.Totals{}
	return totals, k.table.Flush()
}
