package dates

import (
	"encoding/binary"
	"slices"

	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/transforms/tally"
)

// The first pass counts stamps as they were written. Its keys start with a tag, and those of evidence
// sort first, so that one more pass can settle what each stamp means.
const (
	// These are followed by a stamp: one that needs an order, a day without a year, and such a day
	// with which a file begins.
	tagOrder     = '1'
	tagYearless  = '2'
	tagBeginning = '3'
	// tagMember is followed by the name of a field of JSON that was taken for the date's.
	tagMember = '4'
	// tagCounted is followed by a stamp, and then the group and the distinct value as columns.
	tagCounted = 'C'
	// tagEarlier is followed by a key of an earlier result.
	tagEarlier = 'E'
	// tagSettled takes the place of tagCounted where nothing is left to settle. Its stamp is a period's start, cut to startSize.
	tagSettled = 'S'
	// tagRejected is followed by a position and a record.
	tagRejected = 'R'
)

// firstIndependentTag is above every tag that gives or needs evidence. If there are only keys from it on, several
// goroutines can settle them.
const firstIndependentTag = min(tagSettled, tagRejected)

// A period's start has no zone, so fewer bytes hold it. That leaves more of a short key for the columns.
const stampSize, startSize = 8, 5

func stampIn(key []byte) datetext.Stamp { return datetext.Stamp(binary.BigEndian.Uint64(key)) }

func appendSettled(key []byte, start datetext.Stamp) []byte {
	return binary.BigEndian.AppendUint64(key, (tagSettled<<(8*startSize)|uint64(start))<<(8*(7-startSize)))[:len(key)+1+startSize]
}

func startIn(key []byte) datetext.Stamp {
	return datetext.Stamp(key[0])<<32 | datetext.Stamp(binary.BigEndian.Uint32(key[1:startSize]))
}

// A keyBatch gathers keys, which are counted faster together.
type keyBatch struct {
	text []byte
	keys []scan.Span
}

// add takes the batch's text, with one more key after it.
func (b *keyBatch) add(text []byte) {
	b.keys, b.text = append(b.keys, scan.Span{Start: uint32(len(b.text)), End: uint32(len(text))}), text
}

func (b *keyBatch) handOver(emit *tally.Emitter) {
	if len(b.keys) > 0 {
		b.text = slices.Grow(b.text, blocks.Slack)
		emit.AddEach(b.text, b.keys)
		b.text, b.keys = b.text[:0], b.keys[:0]
	}
}
