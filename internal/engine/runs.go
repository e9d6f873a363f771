package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
)

// Runs is what is known of one part: sorted runs that may share keys, and how to
// read them.
type Runs struct {
	List   []Run
	Config Config
	View   View
	Totals Totals
}

// View says what merged records stand for.
type View struct {
	Layout Layout
	// MinCount, if not 0, hides the keys with a lower count.
	MinCount int64
}

// Layout says where a record's text is.
type Layout uint8

// The layouts.
const (
	// Plain records stand for their key.
	Plain Layout = iota
	// Ranked keys start with eight bytes that only set their order.
	Ranked
	// FirstLine records stand for the text that was given to [Table.PutFirst].
	FirstLine
)

// AppendRanked appends the [Ranked] key that puts text at rank.
func AppendRanked(dst []byte, rank uint64, text []byte) []byte {
	return AppendBytes(binary.BigEndian.AppendUint64(dst, rank), text)
}

// Size returns about how large the records are when written out.
func (r Runs) Size() int64 { return decodedSize(r.List) }

// Add returns r with the runs and totals of other. It may reuse r's list.
func (r Runs) Add(other Runs) Runs {
	r.List = append(r.List, other.List...)
	r.Totals.Add(other.Totals)
	if other.Config.Parts != 0 {
		r.Config, r.View = other.Config, other.View
	}
	return r
}

// MergeSmall returns r with its small inline runs merged into one. A run takes part
// only beside as much other data, so no record is merged over and over.
func (r Runs) MergeSmall(ctx context.Context) (Runs, error) {
	const small = 1 << 20
	weight := func(run Run) int64 { return run.Decoded + small*int64(oneIf(run.File != "")) }
	slices.SortFunc(r.List, func(a, b Run) int { return cmp.Compare(weight(a), weight(b)) })
	n, size := 0, int64(0)
	for ; n < len(r.List) && size+weight(r.List[n]) < small && weight(r.List[n]) <= max(2*size, blockSize); n++ {
		size += r.List[n].Decoded
	}
	if n < 2 {
		return r, nil
	}
	var data []byte
	merged, err := mergeToRun(ctx, r.Config, r.List[:n], func(blocks []byte) error {
		data = append(data, blocks...)
		return nil
	})
	merged.Data = data
	r.List = slices.Replace(r.List, 0, n, merged)
	return r, err
}

// Merge goes through the records in key order, and returns r's totals with the
// number of distinct keys. Runs too many for one pass are first merged in groups.
func (r Runs) Merge(ctx context.Context, merge Merge) (Totals, error) {
	scratch := scratchFiles{config: r.Config}
	defer scratch.close(ctx)
	runs, err := scratch.narrow(ctx, r.List)
	if err != nil {
		return Totals{}, err
	}
	distinct, err := mergeRuns(ctx, r.Config, runs, r.View, merge)
	if r.View.Layout != Ranked { // those were counted before they were ranked
		r.Totals.Distinct += distinct
	}
	return r.Totals, err
}

// Each calls visit with the text and count of each record in order, on the
// caller's goroutine.
func (r Runs) Each(ctx context.Context, visit func(text string, count int64)) error {
	const header = 12
	render := func(records *Records, out *Output) error {
		for out.Proceed() && records.Next() {
			text := records.Text()
			out.Bytes = binary.LittleEndian.AppendUint64(out.Bytes, uint64(records.Count))
			out.Bytes = AppendBytes(binary.LittleEndian.AppendUint32(out.Bytes, uint32(len(text))), text)
		}
		return nil
	}
	_, err := r.Merge(ctx, Merge{
		NewRenderer: func() Renderer { return render },
		Write: func(chunk []byte) error {
			for len(chunk) > 0 {
				end := header + binary.LittleEndian.Uint32(chunk[8:])
				visit(string(chunk[header:end]), int64(binary.LittleEndian.Uint64(chunk)))
				chunk = chunk[end:]
			}
			return nil
		},
	})
	return err
}

// mergeToRun merges runs into the blocks of a single one.
func mergeToRun(ctx context.Context, config Config, runs []Run, write func([]byte) error) (Run, error) {
	merged := Run{Payloads: runs[0].Payloads}
	var encoders []*encoder
	_, err := mergeRuns(ctx, config, runs, View{}, Merge{Write: write, NewRenderer: func() Renderer {
		e := &encoder{Run: merged, blockSize: scratchBlockSize}
		encoders = append(encoders, e)
		return e.render
	}})
	for _, e := range encoders {
		merged.Size, merged.Decoded = merged.Size+e.Size, merged.Decoded+e.Decoded
		merged.LargestBlock = max(merged.LargestBlock, e.LargestBlock)
	}
	return merged, err
}

func (e *encoder) render(records *Records, out *Output) error {
	var previous []byte
	for e.buffer = out.Bytes; records.Next(); {
		shared := commonPrefix(previous, records.Key)
		e.add(records.Key, shared, records.Count, records.payload)
		previous = AppendBytes(previous[:shared], records.Key[shared:])
		if e.atBlockEnd() {
			if out.Bytes = e.buffer; !out.Proceed() {
				return nil
			}
			e.buffer = out.Bytes
		}
	}
	e.endBlock()
	out.Bytes = e.buffer
	return nil
}
