package csv

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/scan"
)

// A sample is the first rows of a file, read in one dialect.
type sample struct {
	dialect
	rows [][]string
	// spans holds where each row is in the head.
	spans []scan.Span
	// width is the most common number of cells, which so many rows have.
	width, agreeing int
}

func takeSample(d dialect, head []byte, isAll bool) sample {
	const enough = 1000
	s, widths := sample{dialect: d}, map[int]int{}
	if !isAll {
		head = head[:d.cut(head, false)]
	}
	_ = newSplitter(d).split(head, 0, func(r *row) error { // what is damaged is told when it is read
		values := d.values(head, r)
		if filled(values) > 0 {
			s.rows, s.spans = append(s.rows, values), append(s.spans, scan.Span{Start: uint32(r.start), End: uint32(r.end)})
			widths[len(values)]++
		}
		if len(s.rows) == enough {
			return io.EOF
		}
		return nil
	})
	for width, rows := range widths {
		if rows > s.agreeing || rows == s.agreeing && width > s.width {
			s.width, s.agreeing = width, rows
		}
	}
	return s
}

func filled(values []string) (n int) {
	for _, value := range values {
		if strings.TrimSpace(value) != "" {
			n++
		}
	}
	return n
}

// cutSeparatorLine returns what Excel's first line "sep=;" says, and that line's size.
func cutSeparatorLine(head []byte) (delimiter string, size int) {
	line := head
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 {
		line = head[:end]
	}
	named, ok := strings.CutPrefix(strings.Trim(string(line[:min(len(line), 16)]), `"`), "sep=")
	if !ok || utf8.RuneCountInString(named) != 1 {
		return "", 0
	}
	return named, len(line)
}

func (f Format) dialectOf(delimiter string) dialect {
	usual := Quotes
	switch delimiter {
	case "\t":
		usual = Paired
	case "\x01":
		usual = None
	}
	return dialect{delimiter, cmp.Or(f.Quoting, usual)}
}

// sniff returns the sample in the dialect that the rows show.
func (f Format) sniff(head []byte, isAll bool, fields []string) (sample, error) {
	if f.Delimiter != "" {
		return takeSample(f.dialectOf(f.Delimiter), head, isAll), nil
	}
	var samples []sample
	for _, delimiter := range []string{",", ";", "\t", "|"} {
		if delimiter == "," || bytes.Contains(head, []byte(delimiter)) {
			samples = append(samples, takeSample(f.dialectOf(delimiter), head, isAll))
		}
	}
	better := func(a, b sample) int {
		return cmp.Or(cmp.Compare(b.fit(fields), a.fit(fields)), cmp.Compare(b.agreeing, a.agreeing), cmp.Compare(b.width, a.width))
	}
	comma := samples[0]
	slices.SortStableFunc(samples, better)
	switch best := samples[0]; {
	case best.width <= 1 && best.fit(fields) == comma.fit(fields):
		return comma, nil
	case len(samples) > 1 && (better(best, samples[1]) == 0 || best.mayCutDecimalsOf(samples[1], fields)):
		return best, fault.Input("line 1: the rows fit both %q and %q as their separator\nSay which with textfile.Params.Delimiter", best.Delimiter, samples[1].Delimiter)
	}
	return samples[0], nil
}

// mayCutDecimalsOf reports whether a sample is only wider than its rival, and takes the comma of a number like 1,50 for a separator.
func (s sample) mayCutDecimalsOf(rival sample, fields []string) bool {
	isDecimal := func(value string) bool {
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(value, "-"), ",")
		return isDigits(whole) && isDigits(fraction)
	}
	return s.Delimiter == "," && s.fit(fields) == rival.fit(fields) && s.agreeing == rival.agreeing && slices.ContainsFunc(rival.rows[0], isDecimal)
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// fit is highest for a sample that has the named fields, and then for one that has columns.
func (s sample) fit(fields []string) int {
	fit := min(s.width, 2)
	if s.findHeader(fields) >= 0 {
		fit += 2
	}
	return fit
}

// findHeader returns the row that names the first of the fields that is a name, or -1. Rows above it
// are dropped, so it must not be a record that merely has the name as a value.
func (s sample) findHeader(fields []string) int {
	at := slices.IndexFunc(fields, func(field string) bool { return record.Number(field) == 0 })
	if at < 0 {
		return -1
	}
	hasName := func(i int) bool {
		column, _ := record.FindColumn(s.rows[i], fields[at])
		return column >= 0
	}
	for i := range s.rows {
		if !hasName(i) || i > s.belowTitle() && s.isWithinTable(i) {
			continue
		}
		if next := i + 1; next < len(s.rows) && hasName(next) && !slices.Equal(s.rows[i], s.rows[next]) && s.judge(next) == isHeader {
			return next // a title has the name too
		}
		return i
	}
	return -1
}

// isWithinTable reports whether the row above has as many cells, and nothing shows a row to be a header. A title of
// two cells may stand above two columns of words, though.
func (s sample) isWithinTable(row int) bool {
	if above := s.rows[row-1]; len(above) != len(s.rows[row]) || filled(above) <= len(above)/2 {
		return false
	}
	verdict := s.judge(row)
	return verdict == isData || verdict == noEvidence && (s.width > 2 || row > s.belowTitle()+1)
}

// belowTitle returns the first row that is not a title: one cell, above rows of several.
func (s sample) belowTitle() int {
	const mostTitles = 20
	if s.width < 2 {
		return 0
	}
	return max(slices.IndexFunc(s.rows[:min(len(s.rows), mostTitles)], func(row []string) bool { return filled(row) > 1 }), 0)
}

// A verdict is what the rows below a row show about it.
type verdict int

const (
	noEvidence verdict = iota
	isHeader
	isData
)

func (s sample) judge(top int) verdict {
	var unlike, alike, short int
	var periods []string
	for column, name := range s.rows[top] {
		below := s.kindBelow(top, column)
		switch {
		case below == wordy || record.IsNull(name):
		case kindOf(name) == below:
			// A column may be named by a year or by its index.
			if alike++; len(name) <= len("2024") {
				short++
			}
			if isPeriod(name) && !s.hasItsLikeBelow(top, column) {
				periods = append(periods, name)
			}
		default:
			unlike++
		}
	}
	switch {
	case unlike > alike, unlike == alike && short == alike && unlike > 0, len(periods) == alike && areSeries(periods):
		return isHeader
	case alike > 0 && unlike == 0:
		return isData
	}
	return noEvidence
}

// isPeriod reports whether a value is like 2024, 2024-03 or 2024-03-09.
func isPeriod(value string) bool {
	year, _, _ := strings.Cut(value, "-")
	return record.Number(year) >= 1900 && record.Number(year) < 2100
}

// hasItsLikeBelow reports whether most values below a period have its digits and dashes.
func (s sample) hasItsLikeBelow(top, column int) bool {
	period, like, unlike := s.rows[top][column], 0, 0
	for _, row := range s.rows[top+1:] {
		switch {
		case column >= len(row) || record.IsNull(row[column]):
		case isDigits(period) && len(row[column]) == len(period) && isDigits(row[column]), !isDigits(period) && isPeriod(row[column]):
			like++
		default:
			unlike++
		}
	}
	return like >= unlike
}

// areSeries reports whether some periods follow one another, as above the columns of a pivot table.
func areSeries(periods []string) bool {
	const longestStep = 10
	for i := 1; i < len(periods); i++ {
		years := record.Number(periods[i][:len("2024")]) - record.Number(periods[i-1][:len("2024")])
		if order := cmp.Compare(periods[i], periods[i-1]); order == 0 || order != cmp.Compare(periods[1], periods[0]) || max(years, -years) > longestStep {
			return false
		}
	}
	return len(periods) > 1
}

// A kind is what a value looks like.
type kind int

const (
	wordy kind = iota
	// numeric is for numbers and dates.
	numeric
	address
)

func kindOf(value string) kind {
	var digits, letters int
	for _, r := range value {
		if unicode.IsDigit(r) {
			digits++
		} else if unicode.IsLetter(r) {
			letters++
		}
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(value))
	switch {
	case strings.Index(value, "@") > 0 && !strings.Contains(strings.TrimSpace(value), " "):
		return address
	// A name such as q1 or col10 starts with a letter. So does March 9, 2024.
	case digits > 0 && digits >= letters && (!unicode.IsLetter(first) || digits >= 5 && strings.Contains(value, " ")):
		return numeric
	}
	return wordy
}

// kindBelow returns the kind that nearly all values of a column have, or wordy.
func (s sample) kindBelow(top, column int) kind {
	var counts [address + 1]int
	all := 0
	for _, row := range s.rows[top+1:] {
		if column < len(row) && !record.IsNull(row[column]) && !slices.Equal(row, s.rows[top]) {
			counts[kindOf(row[column])]++
			all++
		}
	}
	for k, count := range counts {
		// A word that is also among the values, such as "unknown", is no sign of a header.
		repeats := func(row []string) bool {
			return column < len(row) && row[column] == s.rows[top][column] && !slices.Equal(row, s.rows[top])
		}
		if count*10 > all*9 && (kindOf(s.rows[top][column]) == kind(k) || !slices.ContainsFunc(s.rows[top+1:], repeats)) {
			return kind(k)
		}
	}
	return wordy
}

// header returns the index of the header among the rows, or -1, and whether that is in doubt.
func (f Format) header(s sample, head []byte, request record.Request) (index int, inDoubt bool) {
	if len(s.rows) == 0 || f.Header == No {
		return -1, false
	}
	if named := s.findHeader(request.Names); named >= 0 {
		return named, false
	}
	top := s.belowTitle()
	verdict := s.judge(top)
	switch {
	case f.Header == Yes, verdict == isHeader:
		return top, false
	case verdict == noEvidence && f.AtopEachFile != "" && string(s.spans[0].In(head)) == f.AtopEachFile:
		return 0, false
	}
	return -1, verdict == noEvidence
}
