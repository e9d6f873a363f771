package parquet

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/blocks"
	"github.com/beamtally/beamtally/io/record"
)

// shape is a [record.Shape].
type shape struct {
	// Empty is a file with the schema and no rows, and Types is that schema as text.
	Empty, Types string
	// Notes is where Arrow and others keep what the schema cannot say, such as a time zone.
	Notes []format.KeyValue
}

func shapeOf(file *parquet.File) (shape, error) {
	var empty strings.Builder
	schema := file.Schema()
	err := parquet.NewWriter(&empty, schema).Close()
	_, types, _ := strings.Cut(schema.String(), "{") // after the name, which each writer picks
	return shape{empty.String(), types, file.Metadata().KeyValueMetadata}, err
}

// checkIndex refuses a column that is in no row. If the values of a named index are evenly spaced, pandas stores only
// their range, and would put those beside whatever rows it finds.
func checkIndex(file *parquet.File) error {
	var pandas struct {
		Indexes []struct{ Kind, Name string } `json:"index_columns"`
	}
	notes, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(notes), &pandas) // other indexes are strings, and are skipped
	for _, index := range pandas.Indexes {
		if index.Kind == "range" && index.Name != "" {
			return fault.Input("pandas has stored its index %q as a range and not in the rows, so they would lose it\n"+
				"Save the file with to_parquet(index=True)", index.Name)
		}
	}
	return nil
}

// parsed is a shape made ready for use.
type parsed struct {
	schema  *parquet.Schema
	columns []column
}

// parsedShapes holds one for each shape's Types.
var parsedShapes sync.Map

func (s shape) parse() (*parsed, error) {
	if known, ok := parsedShapes.Load(s.Types); ok {
		return known.(*parsed), nil
	}
	file, err := parquet.OpenFile(strings.NewReader(s.Empty), int64(len(s.Empty)))
	if err != nil {
		return nil, err
	}
	p := &parsed{schema: file.Schema()}
	if p.columns, err = columnsOf(p.schema); err == nil {
		parsedShapes.Store(s.Types, p)
	}
	return p, err
}

func (s shape) Dialect() record.Dialect { return record.Dialect{Format: "parquet", Types: s.Types} }

func (s shape) NewCellReader() record.CellReader {
	p, err := s.parse()
	var list page
	var cells []record.Cell
	texts := make([]byte, 0, 16*blocks.Slack)
	return func(text []byte) ([]record.Cell, error) {
		if err != nil {
			return nil, err
		}
		cells, texts = cells[:0], texts[:0]
		r := rowReader{rest: text}
		for r.next() {
			c, start := &p.columns[r.column], len(texts)
			value, present := r.value, r.value != nil
			if c.repeated {
				list.reset()
				for more := true; more; more = r.staysInColumn() && r.next() {
					list.add(r.value, r.repetition, r.definition)
				}
				texts, present = c.appendList(texts, &list, 0, list.size)
				value = texts[start:]
			} else if present && !c.isText {
				texts = c.appendText(texts, value)
				value = texts[start:]
			}
			if present {
				cells = record.AppendCell(cells, c.name, value, c.repeated || c.isJSON && isFinite(value))
			}
		}
		return cells, nil
	}
}
