package lines

import (
	"bytes"
	"slices"
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/internal/text/field"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/jsonl"
	"github.com/beamtally/beamtally/io/record/scan"
)

// rules are a request made ready for lines.
type rules struct {
	words, values bool
	// dropsMarks is for the byte order marks that joined files have at the start of a line.
	dropsMarks bool
	cutAt      []byte
	// numbers holds those of the fields. They have selectors if there is a delimiter, and otherwise lie between blanks.
	numbers   []int
	selectors []field.Selector
}

func compile(request record.Request) (rules, error) {
	r := rules{words: request.WordsWillDo, values: request.Values}
	for _, name := range request.Fields {
		number := record.Number(name)
		if number == 0 {
			return r, fault.Params("the fields of a line are counted from 1, so none is called %q", name)
		}
		if r.numbers = append(r.numbers, number); request.Delimiter == "" {
			continue
		}
		selector, err := field.New(number, request.Delimiter)
		if err != nil {
			return r, err
		}
		r.selectors = append(r.selectors, selector)
	}
	return r, nil
}

// A parser turns the text in its batch into records, for one goroutine.
type parser struct {
	rules
	batch    record.Batch
	scanner  scan.Scanner
	records  []scan.Span
	unquoted []byte
	// members, if set, finds one more field in the lines that are JSON objects.
	members *jsonl.MemberFinder
}

// parse returns how many lines end in the text.
func (p *parser) parse(terminator []byte, knownASCII bool, use func(*record.Batch) error) (lines int, err error) {
	text := p.batch.Text
	hasMarks := p.dropsMarks && !knownASCII && bytes.Contains(text, byteOrderMark)
	if hasMarks && p.words {
		blankMarks(text)
	}
	switch {
	case len(terminator) > 0:
		p.findRecords(terminator)
		return len(p.records), p.deliverGiven(p.records, use)
	case p.words:
		return p.scanner.CountLineEnds(text), p.deliverWords(use)
	}
	for found := range p.scanner.Lines(text) {
		lines += len(found)
		for i := 0; hasMarks && i < len(found); i++ {
			if bytes.HasPrefix(found[i].In(text), byteOrderMark) {
				found[i].Start += uint32(len(byteOrderMark))
			}
		}
		if err := p.deliverLines(found, use); err != nil {
			return lines, err
		}
	}
	return lines, nil
}

var byteOrderMark = []byte("\ufeff")

// blankMarks blanks out the marks that begin a word, since a block of words may begin within a line.
func blankMarks(text []byte) {
	for at := 0; ; at += len(byteOrderMark) {
		ahead := bytes.Index(text[at:], byteOrderMark)
		if ahead < 0 {
			return
		}
		at += ahead
		if at == 0 || strings.IndexByte(scan.WordEnds, text[at-1]) >= 0 {
			copy(text[at:], "   ")
		}
	}
}

// findRecords finds the records, and blanks out their terminators so that words end there.
func (p *parser) findRecords(terminator []byte) {
	text := p.batch.Text
	p.records = p.records[:0]
	for start := 0; start < len(text); {
		before, after, _ := bytes.Cut(text[start:], terminator)
		end := start + len(before)
		p.records = append(p.records, scan.Span{Start: uint32(start), End: uint32(end)})
		for start = end; start < len(text)-len(after); start++ {
			text[start] = ' '
		}
	}
}

// deliverGiven is for lines that are known already, and have blanks between them.
func (p *parser) deliverGiven(lines []scan.Span, use func(*record.Batch) error) error {
	if p.words {
		return p.deliverWords(use)
	}
	return p.deliverLines(lines, use)
}

func (p *parser) deliverWords(use func(*record.Batch) error) error {
	p.batch.Reset(len(p.batch.Text), 0)
	for p.batch.Records = range p.scanner.Words(p.batch.Text) {
		if err := use(&p.batch); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) deliverLines(lines []scan.Span, use func(*record.Batch) error) error {
	b := &p.batch
	size := len(b.Text)
	b.Reset(size, len(p.numbers)+min(len(b.Member), 1))
	b.Records = lines
	for i := 0; len(p.cutAt) > 0 && i < len(lines); i++ {
		if at := bytes.LastIndex(lines[i].In(b.Text), p.cutAt); at >= 0 {
			lines[i].End = lines[i].Start + uint32(at)
		}
	}
	if last := len(p.numbers); p.members != nil {
		b.Fields[last] = p.members.AppendValues(b.Fields[last])
	}
	if p.values {
		b.Values = append(b.Values, lines...)
		for i := range lines {
			b.ValueEnds = append(b.ValueEnds, i+1)
		}
	}
	b.BetweenBlanks = len(p.selectors) < len(p.numbers)
	for i := 0; b.BetweenBlanks && i < len(p.numbers); i++ {
		b.Fields[i] = scan.AppendBetweenBlanks(b.Fields[i], b.Text, lines, p.numbers[i])
	}
	for i, selector := range p.selectors {
		for _, line := range lines {
			b.Fields[i] = append(b.Fields[i], p.find(selector, line))
		}
	}
	err := use(b)
	b.Text = b.Text[:size]
	return err
}

// find returns a field's value. One that had quotes is put after the batch's text.
func (p *parser) find(selector field.Selector, line scan.Span) scan.Span {
	text := line.In(p.batch.Text)
	start, end, ok := selector.Find(text)
	if !ok {
		return record.Missing
	}
	switch value := selector.Value(text[start:end], &p.unquoted); len(value) {
	case 0:
		return record.Empty
	case end - start:
		return scan.Span{Start: line.Start + uint32(start), End: line.Start + uint32(end)}
	default:
		at := len(p.batch.Text)
		p.batch.Text = slices.Grow(append(p.batch.Text, value...), blocks.Slack)
		return scan.Span{Start: uint32(at), End: uint32(at + len(value))}
	}
}
