package dates

import (
	"bytes"
	"hash/maphash"

	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/transforms/tally"
)

// valueIn returns the distinct value among the columns that follow a period.
func (p *Params) valueIn(columns []byte) []byte {
	if p.Group != "" {
		_, columns = tally.CutColumn(columns)
	}
	return columns
}

// A valueCount is how many distinct values a period and group have had of late. Its group is a column of a key.
type valueCount struct {
	start datetext.Stamp
	group []byte
	count int64
}

// These bound the memory of the recent counts.
const valueSlotBits, longestRecentGroup = 12, 128

// countValue counts a distinct value for its period and group. If another stamp may have brought the same value there,
// it is left to the next pass to count it once.
func (n *namer) countValue(start datetext.Stamp, columns []byte, emit *tally.Emitter) {
	value := n.valueIn(columns)
	group, count := columns[:len(columns)-len(value)], int64(min(len(value), 1)) // an empty value is none
	if n.unsettled.holds(start) {
		n.add(start, columns, count, emit)
		return
	}
	if len(group) > longestRecentGroup {
		n.add(start, group, count, emit)
		return
	}
	hash := uint64(start)
	if len(group) > 0 {
		hash ^= maphash.Bytes(groupSeed, group)
	}
	recent := &n.values[hash*oddGoldenRatio>>(64-valueSlotBits)]
	if recent.start != start || len(group) > 0 && !bytes.Equal(recent.group, group) {
		n.addValues(recent, emit)
		recent.start, recent.group = start, append(recent.group[:0], group...)
	}
	recent.count += count
}

const oddGoldenRatio = 0x9e3779b97f4a7c15

var groupSeed = maphash.MakeSeed()

func (n *namer) addValues(v *valueCount, emit *tally.Emitter) {
	if v.start != 0 {
		n.add(v.start, v.group, v.count, emit)
	}
	v.start, v.count = 0, 0
}

func (n *namer) flushValues(emit *tally.Emitter) {
	for i := range n.values {
		n.addValues(&n.values[i], emit)
	}
}

// distinction is the pass that counts the values of each period and group. A row without a value has
// the number of those that are counted already.
type distinction struct{ Params }

func (d distinction) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: from, Into: tally.ByKey, Parts: d.Tally.NumParts(), AnyOrder: true}
}

func (d distinction) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return d, nil }

func (d distinction) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	var key []byte
	for rows.Next() {
		period, rest := tally.CutColumn(rows.Key())
		key = append(key[:0], period...)
		if d.Group != "" {
			group, _ := tally.CutColumn(rest)
			key = append(tally.AppendColumn(key[:0], period), group...)
		}
		if len(d.valueIn(rest)) > 0 {
			emit.Add(key, 1)
		} else {
			emit.Add(key, rows.Count())
		}
	}
	return nil
}
