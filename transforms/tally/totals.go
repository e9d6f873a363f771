package tally

import (
	"bytes"

	"github.com/beamtally/beamtally/io/record"
)

// Totals are the figures of a job. They travel with its runs, and so are the same on every
// runner, also after retries. Beam's metrics would count failed attempts too.
//
// In windows, only Records, Distinct and Written are counted.
type Totals struct {
	// Bytes is the size of the input as it is stored.
	Bytes int64
	// Lines counts the input's lines or other records.
	Lines int64
	// Filtered counts those of them that textfile.Params.Where has left out.
	Filtered int64
	// Records is the sum of all counts: of words, lines or dates.
	Records int64
	// Distinct counts the keys, and Written the rows that are in the result.
	Distinct, Written int64

	// Notes holds what was given to [Emitter.Note], by its phrase.
	Notes map[string]Note
	// Doubts holds what was given to [Emitter.Doubt], by its warning.
	Doubts map[string]int64
	// InvalidText has the name of the first file that is not valid in its encoding.
	InvalidText Note
	// Used holds the fields that the job has chosen by itself.
	Used []string
	// Table says what the input's records were like.
	Table record.Table
	// Magnitude is about the sum of the counts that were too large to be lines or words, without their signs.
	Magnitude float64
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Bytes += other.Bytes
	t.Lines += other.Lines
	t.Filtered += other.Filtered
	t.Table.Add(other.Table)
	t.Used = record.Union(t.Used, other.Used)
	t.Records += other.Records
	t.Distinct += other.Distinct
	t.Written += other.Written
	t.Magnitude += other.Magnitude
	t.InvalidText.add(other.InvalidText)
	for phrase, note := range other.Notes {
		t.addNote(phrase, note)
	}
	for warning, n := range other.Doubts {
		if t.Doubts == nil {
			t.Doubts = map[string]int64{}
		}
		t.Doubts[warning] += n
	}
}

func (t *Totals) addNote(phrase string, note Note) {
	if t.Notes == nil {
		t.Notes = map[string]Note{}
	}
	note.add(t.Notes[phrase])
	t.Notes[phrase] = note
}

// A Note counts some records.
type Note struct {
	Count int64
	// Example is the start of the first one that is not blank, and Position is where that
	// is. Both are the same however the work was shared out.
	Example  string
	Position uint64
}

func (n *Note) see(position uint64, text []byte) {
	n.Count++
	n.offer(position, text)
}

func (n *Note) offer(position uint64, text []byte) {
	const aboutALine = 200
	if n.wouldTake(position) && len(bytes.TrimSpace(text)) > 0 {
		n.Example, n.Position = string(text[:min(len(text), aboutALine)]), position
	}
}

func (n *Note) wouldTake(position uint64) bool { return n.Example == "" || position < n.Position }

func (n *Note) add(other Note) {
	n.Count += other.Count
	if other.Example != "" && n.wouldTake(other.Position) {
		n.Example, n.Position = other.Example, other.Position
	}
}
