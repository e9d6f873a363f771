package engine

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/sys/cpu"

	"github.com/beamtally/beamtally/io/record/scan"
	"github.com/beamtally/beamtally/io/storage"
)

// A Run is distinct keys in order, with their counts, in memory or in a file.
//
// It is a sequence of blocks that can each be decoded alone. A block is two
// little-endian uint32s, the size of its records and their size when decoded, and
// then the records. A record is three uvarints (how many whole columns of the previous
// key it shares, how many bytes follow those, its count) and those bytes. In a run
// with payloads, a uvarint length and the payload come last.
//
// The format is private to one job, so it has no version.
type Run struct {
	Data []byte
	// Pile, if set, says that Data is not sorted, and has another format.
	Pile *Pile

	File   storage.Path
	Offset int64
	// stream, if set, is File already open at Offset.
	stream io.Reader

	Payloads bool
	Size     int64
	// Decoded is about the size of the records written out in full.
	Decoded int64
	// LargestBlock is the most that one block takes when decoded.
	LargestBlock int
}

func (r Run) isInFile() bool { return r.File != "" }

const (
	blockHeader = 8
	// blockSize, in decoded bytes, is the grain at which a merge is shared out.
	blockSize = 16 << 10
	// scratchBlockSize is finer, because runs in files are many.
	scratchBlockSize = 4 << 10
	// recordOverhead stands for a count and a line end in a decoded size.
	recordOverhead = 8
)

var errDamagedRun = errors.New("a scratch file is damaged")

// encoder appends the blocks of a run to a buffer.
type encoder struct {
	Run
	buffer    []byte
	blockSize int
	// blockStart and blockDecoded describe the open block, if the latter is not 0.
	blockStart, blockDecoded int
	// The encoders of a merge are made together, and then work on different cores.
	_ cpu.CacheLinePad
}

// add appends a record whose key has its first shared bytes in common with the
// previous one.
func (e *encoder) add(key []byte, shared int, count int64, payload []byte) {
	out := e.buffer
	if e.blockDecoded == 0 {
		e.blockStart, shared = len(out), 0
		out = binary.LittleEndian.AppendUint64(out, 0)
	}
	columns := uint(shared) / columnSize
	rest := key[columns*columnSize:]
	if uint64(columns)|uint64(len(rest))|uint64(count) < 0x80 {
		out = append(out, byte(columns), byte(len(rest)), byte(count))
	} else {
		out = binary.AppendUvarint(out, uint64(columns))
		out = binary.AppendUvarint(out, uint64(len(rest)))
		out = binary.AppendUvarint(out, uint64(count))
	}
	out = scan.AppendBytes(out, rest)
	if e.Payloads {
		out = scan.AppendBytes(binary.AppendUvarint(out, uint64(len(payload))), payload)
	}
	e.buffer = out
	e.blockDecoded += len(key) + len(payload) + recordOverhead
	if e.blockDecoded >= e.blockSize {
		e.endBlock()
	}
}

// atBlockEnd reports whether the buffer may be taken away.
func (e *encoder) atBlockEnd() bool { return e.blockDecoded == 0 }

func (e *encoder) endBlock() {
	if e.atBlockEnd() {
		return
	}
	block := e.buffer[e.blockStart:]
	binary.LittleEndian.PutUint32(block, uint32(len(block)-blockHeader))
	binary.LittleEndian.PutUint32(block[4:], uint32(e.blockDecoded))
	e.Size += int64(len(block))
	e.Decoded += int64(e.blockDecoded)
	e.LargestBlock = max(e.LargestBlock, e.blockDecoded)
	e.blockDecoded = 0
}

// encode sorts entries, and appends them as one run. Between blocks, it lets drain take
// the buffer's content.
func (s *store) encode(entries []entry, blockSize int, buffer []byte, drain func([]byte) ([]byte, error)) (_ Run, _ []byte, err error) {
	e := encoder{Payloads: s.payloads, buffer: buffer, blockSize: blockSize}
	var previous []byte
	s.sortGroups(entries, s.spare[:len(entries)], 0, func(group []entry) {
		if err == nil {
			previous, err = s.encodeGroup(&e, group, previous, drain)
		}
	})
	e.endBlock()
	return e.Run, e.buffer, err
}

// encodeGroup returns the last key, in a form that outlasts the group. Equal keys become one, with their sum and their least payload.
func (s *store) encodeGroup(e *encoder, group []entry, previous []byte, drain func([]byte) ([]byte, error)) (_ []byte, err error) {
	for i, prefetched := 0, 0; i < len(group); {
		const ahead = 3 * prefetchBatch
		for ; s.hasTexts && prefetched <= min(i+ahead, len(group)-prefetchBatch); prefetched += prefetchBatch {
			s.prefetchPayloads(group[prefetched:])
		}
		key, count, payload := s.key(group[i]), s.count(group[i].offset), s.payload(group[i].offset)
		for i++; i < len(group) && group[i].digits == repeatDigits; i++ {
			count += s.count(group[i].offset)
			if other := s.payload(group[i].offset); s.payloads && bytes.Compare(other, payload) < 0 {
				payload = other
			}
		}
		e.add(key, commonPrefix(previous, key), count, payload)
		previous = key
		if e.atBlockEnd() {
			if e.buffer, err = drain(e.buffer); err != nil {
				return nil, err
			}
		}
	}
	if len(previous) <= longestGathered { // the next group may take its place
		previous = bytes.Clone(previous)
	}
	return previous, nil
}
