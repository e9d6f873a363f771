package textfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"slices"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/internal/text/field"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/io/record/csv"
	"github.com/beamtally/beamtally/io/record/jsonl"
	"github.com/beamtally/beamtally/io/record/lines"
	"github.com/beamtally/beamtally/io/record/parquet"
	"github.com/beamtally/beamtally/io/result"
	"github.com/beamtally/beamtally/io/storage"
)

func init() { gob.Register(undeclared{}) }

// A Format is how the records of a file are written.
type Format string

// The formats.
const (
	AsLines   Format = "lines"
	AsCSV     Format = "csv"
	AsTSV     Format = "tsv"
	AsJSONL   Format = "jsonl"
	AsParquet Format = "parquet"
)

var bySuffix = map[string]Format{
	".csv": AsCSV, ".tsv": AsTSV, ".jsonl": AsJSONL, ".ndjson": AsJSONL, ".json": AsJSONL, ".parquet": AsParquet,
}

var refusedSuffixes = map[string]string{".orc": "an ORC file", ".avro": "an Avro file", ".seq": "a SequenceFile"}

func (p Params) validateFormat() error {
	switch {
	case !slices.Contains([]Format{"", AsLines, AsCSV, AsTSV, AsJSONL, AsParquet}, p.Format):
		return fault.Params("unknown input format %q: use lines, csv, tsv, jsonl or parquet", p.Format)
	case !slices.Contains([]csv.Quoting{"", csv.Quotes, csv.Backslash, csv.None}, p.Quoting):
		return fault.Params("unknown quoting %q: use csv, backslash or none", p.Quoting)
	case p.Header != "" && p.Header != csv.Yes && p.Header != csv.No:
		return fault.Params("textfile.Params.Header must be yes or no, not %q", p.Header)
	case p.RecordDelimiter != "" && p.Format != "" && p.Format != AsLines:
		return fault.Params("a record delimiter is for lines, and not for %s", p.Format)
	}
	_, err := field.New(1, p.Delimiter)
	for _, condition := range p.Where {
		_, conditionErr := record.ParseCondition(condition)
		err = errors.Join(err, conditionErr)
	}
	return err
}

// formatOf picks the format of a file. described is the layout of the result that it is a part of.
func (in *Input) formatOf(file record.File, described *result.Layout) (record.Format, error) {
	p := in.params
	if other := p.ComparedWith; other != nil && len(other.files) > 0 && isOfOtherFormat(file, other.files[0], p.Format, described) {
		p.Format, p.Delimiter, p.Quoting, p.Header = "", "", "", ""
	}
	table := csv.Format{Text: in.text, Delimiter: p.Delimiter, Quoting: p.Quoting, Header: p.Header}
	plain := lines.Format{Text: in.text, Terminator: p.RecordDelimiter, Delimiter: p.Delimiter}
	if p.ComparedWith != nil && described != nil && (described.Counts || described.TrailingSeparator) {
		plain.CutAt = described.Separator
	}
	name := p.Format
	switch what := refusedSuffixes[file.Suffix()]; {
	case name != "":
	case p.Raw || p.RecordDelimiter != "":
		name = AsLines
	case what != "":
		return nil, fault.Input("input %s is %s, which is not supported; export it as Parquet or text", file.Path, what)
	case described != nil && described.Dialect().Format != "":
		dialect := described.Dialect()
		table.Delimiter, table.Quoting, table.Header = dialect.Delimiter, csv.Quoting(dialect.Quoting), csv.No
		table.Guarded, table.Exact = dialect.Guarded, true
		if dialect.Header {
			table.Header = csv.Yes
		}
		name = Format(dialect.Format)
	default:
		name = bySuffix[file.Suffix()]
	}
	table.UsuallyHasHeader = name != ""
	switch name {
	case AsLines:
		return plain, nil
	case AsTSV:
		table.Delimiter = cmp.Or(table.Delimiter, "\t")
	case AsJSONL:
		return jsonl.Format{Text: in.text}, nil
	case AsParquet:
		return parquet.Format{}, nil
	case "":
		if p.Delimiter == "" && p.Header != csv.Yes {
			return undeclared{plain, table}, nil
		}
	}
	return table, nil
}

func isOfOtherFormat(file, other record.File, given Format, described *result.Layout) bool {
	if described != nil {
		return described.Dialect().Format != "" && given != AsLines
	}
	own := bySuffix[file.Suffix()]
	return own != "" && own != bySuffix[other.Suffix()]
}

// undeclared is the format of a file whose name says nothing. It has lines, unless a field is
// given by name, or is to be picked in a JSON document.
type undeclared struct {
	Lines lines.Format
	Table csv.Format
}

func (u undeclared) Splittable(file record.File) bool { return u.Lines.Splittable(file) }

func (u undeclared) Open(config storage.Config, r record.Range, request record.Request) (record.Source, error) {
	if !request.NamesAField() && (request.Pick == nil || len(request.Fields) > 0) {
		return u.Lines.Open(config, r, request)
	}
	text := blocks.NewReader(config, r, u.Lines.Text, blocks.LineEnds)
	return blocks.AfterHead(text, func(head []byte, isAll bool) (record.Source, error) {
		if !request.NamesAField() && !jsonl.IsDocument(head) {
			return u.Lines.Continue(text, r.File, request, head)
		}
		if jsonl.StartsLikeJSON(head) {
			return jsonl.Continue(text, r.File, request, head, isAll)
		}
		return u.Table.Continue(text, r.File, request, head, isAll)
	}), nil
}

// noteSharedFirstLine tells tables of a first line that the first few of them share, which is
// then likely a header.
func (in *Input) noteSharedFirstLine(ctx context.Context) error {
	const enough = 3
	inputs := []*Input{in}
	if other := in.params.ComparedWith; other != nil {
		inputs = append(inputs, other)
	}
	var tables []record.File
	for _, input := range inputs {
		most := len(tables) + enough
		for _, file := range input.files {
			table, ok := input.formats[file.Format].(csv.Format)
			if ok && table.Header != csv.No && file.Kind != storage.Pipe && file.Size > 0 && len(tables) < most && !slices.Contains(input.Repeated, file.Path) {
				tables = append(tables, file)
			}
		}
	}
	if len(tables) < 2 {
		return nil
	}
	shared := map[string]bool{}
	var first []byte
	for _, file := range tables {
		text := blocks.NewReader(in.params.Storage, record.Range{File: file, End: file.Size}, in.text, blocks.LineEnds)
		head, _, err := text.Head(ctx)
		text.Close()
		if err != nil {
			return storage.Name(file.Path, err)
		}
		first = head[:bytes.IndexAny(append(head, '\n'), "\r\n")]
		shared[string(first)] = true
	}
	for _, input := range inputs {
		for i, format := range input.formats {
			if table, ok := format.(csv.Format); ok && len(shared) == 1 {
				table.AtopEachFile = string(first)
				input.formats[i] = table
			}
		}
	}
	return nil
}
