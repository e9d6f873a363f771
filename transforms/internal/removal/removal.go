// Package removal says which records a deduplication has removed, and why.
//
// A match is a row whose key is the positions of a removed record and of the one that it matches, and
// then their similarity.
package removal

import (
	"encoding/binary"
	"encoding/json"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

func init() { tally.Register(description{}) }

// The origins of a record, in the order in which they get to stay.
const (
	Excepted byte = iota + 1
	Own
)

// OriginOf returns [Excepted] or [Own].
func OriginOf(excepted bool) byte {
	if excepted {
		return Excepted
	}
	return Own
}

// Same is the similarity of equal records. Others are in proportion.
const Same = 10_000

// AppendMatch appends the key of a match.
func AppendMatch(key []byte, removed, match uint64, similarity int64) []byte {
	return binary.BigEndian.AppendUint16(tally.AppendPosition(tally.AppendPosition(key, removed), match), uint16(similarity))
}

// Describe turns matches in the first part into summed runs of JSON lines, in the input's order.
func Describe(s beam.Scope, matches beam.PCollection, splits []beam.PCollection) beam.PCollection {
	return tally.RekeyWithFiles(s, tally.Sum(s, matches), description{}, beam.Flatten(s, splits...))
}

type description struct{}

func (description) Plan(from tally.Schema) tally.Plan {
	return tally.Plan{Schema: tally.Schema{Name: "removed", Options: from.Options, Ranked: true}, Into: tally.SamePart}
}

func (d description) NewRekeyer(tally.Schema, tally.Totals) (tally.Rekeyer, error) { return d, nil }

// A place has the row of a Parquet file, from 1, or else the byte of a file's text, from 0.
type place struct {
	File string `json:"file"`
	Byte *int64 `json:"byte,omitempty"`
	Row  int64  `json:"row,omitempty"`
}

func (p place) isUnknown() bool { return p.Byte != nil && *p.Byte == record.UnknownOffset }

func placeOf(rows *tally.Rows, position uint64) place {
	file, offset := rows.Locate(position)
	if file.Suffix() == ".parquet" {
		return place{File: string(file.Path), Row: offset + 1}
	}
	return place{File: string(file.Path), Byte: &offset}
}

func (description) Rekey(rows *tally.Rows, emit *tally.Emitter) error {
	for rows.Next() {
		removed, rest := tally.CutPosition(rows.Key())
		match, similarity := tally.CutPosition(rest)
		own, other := placeOf(rows, removed), placeOf(rows, match)
		if own.isUnknown() || other.isUnknown() {
			return fault.Params("listing what is removed from a large bzip2 file needs textfile.Params.NeedsOffsets")
		}
		line, err := json.Marshal(struct {
			place
			Match      place   `json:"match"`
			Similarity float64 `json:"similarity"`
		}{own, other, float64(binary.BigEndian.Uint16(similarity)) / Same})
		if err != nil {
			return err
		}
		emit.Rank(removed, nil, line, 1)
	}
	return nil
}
