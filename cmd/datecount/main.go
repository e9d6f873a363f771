// Datecount counts the lines of text files by the first date in each.
package main

import (
	"context"
	"errors"
	"os"

	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/pipelines"
	"github.com/beamtally/beamtally/pipelines/command"
	"github.com/beamtally/beamtally/pipelines/command/options"
	"github.com/beamtally/beamtally/transforms/dates"
)

const examples = `Count lines or records by their dates.
  datecount access.log                       print each day and its number of lines
  datecount logs/ out                        write out/part-r-00000, as Hadoop does
  datecount --by=hour --tz=Asia/Tokyo --fill access.log
  datecount --group=type --distinct=actor.id events.jsonl
`

func main() {
	var params dates.Params
	var rejects string
	var earlier []string
	os.Exit(command.Command{
		Name: "datecount", Examples: examples, Sample: command.TutorialLines,
		Keys: "date",
		Flags: func(flags *options.Set) {
			options.Text(flags, &params.By, "by", "PERIOD: minute, hour, day, week, month or year (day)")
			options.Text(flags, &params.Format, "date-format", "FMT: a strptime pattern, such as %d/%m/%y or %s")
			options.Count(flags, &params.Year, "year", "N: the year in which a log without years begins")
			flags.Parsed("field", "F: the date's field, by name or number; a second one is the time's", func(field string) error {
				switch {
				case field == "":
					return errors.New("it is empty")
				case params.FieldName == "":
					params.FieldName = field
				case params.TimeField == "":
					params.TimeField = field
				default:
					return errors.New("it is for the date, and once more for the time")
				}
				return nil
			})
			options.Text(flags, &params.Group, "group", "F: count each value of this field apart")
			options.Text(flags, &params.Distinct, "distinct", "F: count the different values of this field")
			options.Text(flags, &params.Since, "since", "DATE: leave out what is before this, such as 2024-03-09")
			options.Text(flags, &params.Until, "until", "DATE: leave out what is after this")
			options.Text(flags, &params.Zone, "tz", "ZONE: convert times to this zone first")
			options.Text(flags, &params.InputZone, "input-tz", "ZONE: of times without an offset, for --tz (UTC)")
			flags.Switch(&params.Fill, "fill", "add the empty periods between the first and the last")
			options.Count(flags, &params.Top, "top", "N: keep the N busiest periods, highest first")
			command.AddFlag(flags, &earlier)
			flags.Parsed("rejects", "DIR: write the lines without a date here", func(dir string) error {
				rejects = dir
				if dir == "" || dir == partfile.Stdout {
					return errors.New("it must be a folder")
				}
				return nil
			})
		},
		Validate: func() error { return params.Validate() }, //nolint:gocritic // a method value would copy params before the flags are read
		FlagOf: map[string]string{
			"dates.Params.By": "--by", "dates.Params.Format": "--date-format", "dates.Params.Year": "--year",
			"dates.Params.FieldName": "--field", "dates.Params.TimeField": "a second --field",
			"dates.Params.Since": "--since", "dates.Params.Until": "--until", "dates.Params.Zone": "--tz",
			"dates.Params.InputZone": "--input-tz", "dates.Params.Fill": "--fill", "dates.Params.Top": "--top",
		},
		Add: func(ctx context.Context, p *pipelines.Pipeline, settings command.Settings) (*pipelines.Job, error) {
			// Hadoop's job does not parse dates, so there are no bytes to agree with.
			params.Tally, settings.Files.Input.Raw = settings.Tally, false
			settings.Files.Add = earlier
			return p.DateCount(ctx, settings.Files, params, rejects)
		},
	}.Main())
}
