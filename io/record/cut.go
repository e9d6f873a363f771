package record

import (
	"cmp"
	"slices"
	"sort"
)

// Cut packs the small ranges of s together, and cuts the large ones, into splits of about size stored
// bytes. There is always one.
func (s Split) Cut(size int64) []Split {
	// openCost is what opening a file is worth in bytes read.
	const openCost = 64 << 10
	ranges := s.Ranges
	s.Ranges = nil
	splits, room := []Split{s}, size
	for _, whole := range ranges {
		for start, done := whole.Start, false; !done; {
			if room <= 0 {
				splits, room = append(splits, s), size
			}
			end := whole.End
			if s.Formats[whole.File.Format].Splittable(whole.File) {
				end = start + min(room, end-start)
			}
			last := &splits[len(splits)-1]
			last.Ranges = append(last.Ranges, Range{File: whole.File, Start: start, End: end})
			room, start, done = room-(end-start)-openCost, end, end == whole.End
		}
	}
	return splits
}

// CutAtRecords cuts those large ranges of s that only a [Resumer] can. next returns the position of some
// record soon after the given one, or else one beyond the file.
func (s Split) CutAtRecords(size int64, next func(position uint64) uint64) []Split {
	ranges := s.Ranges
	s.Ranges = nil
	splits := []Split{s}
	add := func(r Range) { splits[len(splits)-1].Ranges = append(splits[len(splits)-1].Ranges, r) }
	for _, r := range ranges {
		format, ok := s.Formats[r.File.Format].(Resumer)
		for ok && r.End-r.Start > size && format.Resumes(r.File) {
			end := next(r.File.Position+uint64(r.Start+size)) - r.File.Position
			if end >= uint64(r.End) {
				break
			}
			add(Range{File: r.File, Start: r.Start, End: int64(end), Exact: true})
			splits, r.Start, r.Exact = append(splits, s), int64(end), true
		}
		add(r)
	}
	return splits
}

// InputBits is how many of a position's high bits tell the inputs of a pipeline apart.
const InputBits = 14

// Join undoes [Split.Cut]. It returns one split for each input that has files, in the order of positions.
func Join(splits []Split) (inputs []Split) {
	splits = slices.DeleteFunc(slices.Clone(splits), func(s Split) bool { return len(s.Ranges) == 0 })
	slices.SortFunc(splits, func(a, b Split) int {
		return cmp.Or(cmp.Compare(a.Ranges[0].File.Position, b.Ranges[0].File.Position), cmp.Compare(a.Ranges[0].Start, b.Ranges[0].Start))
	})
	inputOf := func(s Split) uint64 { return s.Ranges[0].File.Position >> (64 - InputBits) }
	for _, s := range splits {
		ranges := s.Ranges
		if len(inputs) == 0 || inputOf(inputs[len(inputs)-1]) != inputOf(s) {
			s.Ranges, ranges = []Range{ranges[0]}, ranges[1:]
			inputs = append(inputs, s)
		}
		joined := &inputs[len(inputs)-1].Ranges
		for _, r := range ranges {
			if last := &(*joined)[len(*joined)-1]; last.File == r.File && last.End == r.Start {
				last.End = r.End
			} else {
				*joined = append(*joined, r)
			}
		}
	}
	return inputs
}

// UnknownOffset is that of a record beyond the first section of a file.
const UnknownOffset = -1

// Locate returns the file that holds a position, and the offset there. The files must be in the order
// of their positions.
func Locate(files []File, position uint64) (File, int64) {
	after := sort.Search(len(files), func(i int) bool { return files[i].Position > position })
	if after == 0 {
		return File{}, 0
	}
	file := files[after-1]
	if file.Section > 0 && position-file.Position >= file.SectionRoom() {
		return file, UnknownOffset
	}
	return file, int64(position - file.Position)
}
