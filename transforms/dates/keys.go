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
	// tagMark is followed by a file, a position in it, and the day without a year that is there.
	tagMark = '5'
	// tagCounted is followed by a stamp, and then the group and the distinct value as columns.
	tagCounted = 'C'
	// tagEarlier is followed by a key of an earlier result.
	tagEarlier = 'E'
	// tagSettled takes the place of tagCounted where nothing is left to settle. Its stamp is a period's start.
	tagSettled = 'S'
	// tagRejected is followed by a position and a record.
	tagRejected = 'R'
)

// firstIndependentTag is above every tag that gives or needs evidence. Several goroutines can settle the keys from it on.
const firstIndependentTag = min(tagSettled, tagRejected)

func stampIn(key []byte) datetext.Stamp { return datetext.Stamp(binary.BigEndian.Uint64(key)) }

// A head is the start of a key that is counted: a tag, and then a stamp in as few bytes as it needs. That
// leaves more of a short key for the columns. It stands in the high bytes.
type head uint64

// A period's start has no zone, and a stamp no longer needs to say whether it was unclear.
const writtenSize, startSize = 7, 5

func countedHead(written datetext.Stamp) head { return tagCounted<<56 | head(written)&(1<<56-1) }

func settledHead(start datetext.Stamp) head { return tagSettled<<56 | head(start)<<(8*(7-startSize)) }

func (h head) size() int {
	if h>>56 == tagSettled {
		return 1 + startSize
	}
	return 1 + writtenSize
}

func (h head) append(key []byte) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(h))[:len(key)+h.size()]
}

// cutHead returns the stamp in a key's head, and the columns after it.
func cutHead(key []byte) (stamp datetext.Stamp, columns []byte) {
	if key[0] == tagSettled {
		return datetext.Stamp(key[1])<<32 | datetext.Stamp(binary.BigEndian.Uint32(key[2:])), key[1+startSize:]
	}
	return stampIn(key) & (1<<56 - 1), key[1+writtenSize:]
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
