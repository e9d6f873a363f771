package engine

// Totals are a job's figures. They travel with its data, because Beam's metrics
// also count attempts that failed.
type Totals struct {
	// Bytes is the size of the input as it is stored.
	Bytes int64
	// Lines counts the input's lines, blank ones too.
	Lines int64
	// Records counts what was tallied: words, lines or dates.
	Records int64
	// Distinct counts the keys, and Written those that are in the result.
	Distinct, Written int64

	// Unmatched is the lines that lack the date or field asked for.
	Unmatched Sightings
	// InvalidText has the name of the first file that is not in its encoding.
	InvalidText Sightings
	// DayFirst and MonthFirst are the dates that allow only that reading, and
	// Ambiguous those that allow both.
	DayFirst, MonthFirst, Ambiguous Sightings
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Bytes += other.Bytes
	t.Lines += other.Lines
	t.Records += other.Records
	t.Distinct += other.Distinct
	t.Written += other.Written
	t.Unmatched.add(other.Unmatched)
	t.InvalidText.add(other.InvalidText)
	t.DayFirst.add(other.DayFirst)
	t.MonthFirst.add(other.MonthFirst)
	t.Ambiguous.add(other.Ambiguous)
}

// Sightings counts something and keeps its first example, which is the same
// however the work was shared out.
type Sightings struct {
	Count    int64
	Example  string
	Position uint64
}

// maxExample keeps an example to about a line of a terminal.
const maxExample = 200

// See counts one sighting. An empty example stands back for any other.
func (s *Sightings) See(position uint64, example []byte) {
	if s.Count++; len(example) > 0 && (s.Example == "" || position < s.Position) {
		s.Example, s.Position = string(example[:min(len(example), maxExample)]), position
	}
}

func (s *Sightings) add(other Sightings) {
	s.Count += other.Count
	if other.Example != "" && (s.Example == "" || other.Position < s.Position) {
		s.Example, s.Position = other.Example, other.Position
	}
}
