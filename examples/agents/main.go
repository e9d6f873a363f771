// Agents counts the user agents of an access log.
package main

import (
	"bytes"
	"os"

	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/pipelines/command"
	"github.com/beamtally/beamtally/transforms/tally"
)

type agents struct{}

func init() { tally.Register(agents{}) }

func (agents) Schema() tally.Schema { return tally.Schema{Name: "agents", Columns: []string{"agent"}} }

func (agents) NewMapper() (tally.Mapper, error) { return tally.EachRecord(countAgent), nil }

// The agent is the last quoted field of a line.
func countAgent(r record.Record, emit *tally.Emitter) error {
	line, closed := bytes.CutSuffix(r.Text(), []byte(`"`))
	if open := bytes.LastIndexByte(line, '"'); closed && open >= 0 {
		emit.Add(line[open+1:], 1)
	} else {
		emit.Note("without an agent", r)
	}
	return nil
}

func main() { os.Exit(command.For(agents{}).Main()) }
