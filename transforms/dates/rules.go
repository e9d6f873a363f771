package dates

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/datetext"
	"github.com/beamtally/beamtally/io/record"
	"github.com/beamtally/beamtally/transforms/tally"
)

// rules are Params made ready for use.
type rules struct {
	Params
	finder datetext.Finder
	// grain is how much of a time is needed before it is converted.
	grain           datetext.Grain
	zone, inputZone *time.Location
	// The minutes from since on, and before until, are counted.
	since, until datetext.Stamp
	remembered
}

// remembered is what one goroutine has worked out lately.
type remembered struct {
	shifts []shift
	// name is that of the period that was last named.
	named datetext.Stamp
	name  []byte
}

func (p Params) compile() (r rules, err error) {
	p.By = cmp.Or(p.By, Day)
	r = rules{Params: p, grain: p.By.Grain()}
	switch {
	case !p.By.Valid():
		return r, fault.Params("unknown period %q: use minute, hour, day, week, month or year", p.By)
	case p.Year < 0 || p.Year > 9999:
		return r, fault.Params("dates.Params.Year must be from 1 to 9999, not %d", p.Year)
	case p.Top < 0:
		return r, fault.Params("dates.Params.Top cannot be negative")
	case p.InputZone != "" && p.Zone == "":
		return r, fault.Params("dates.Params.InputZone needs dates.Params.Zone: without it, dates count as they are written")
	case p.Delimiter != "" && len(p.fields()) == 0:
		return r, fault.Params("dates.Params.Delimiter needs dates.Params.Field")
	case p.Field < 0 || p.FieldName == "0" || p.Field != 0 && p.FieldName != "":
		return r, fault.Params("dates.Params.FieldName is one name, or one number from 1")
	case p.TimeField != "" && p.dateField() == "":
		return r, fault.Params("dates.Params.TimeField needs dates.Params.FieldName")
	}
	if err := r.parseRange(); err != nil {
		return r, err
	}
	if p.Format != "" {
		if r.finder.Pattern, err = datetext.Compile(p.Format); err != nil {
			return r, fault.Params("dates.Params.Format %q: %w", p.Format, err)
		}
	}
	if p.Zone != "" {
		r.grain = datetext.Minutes
		if r.zone, err = loadZone(p.Zone); err == nil {
			r.inputZone, err = loadZone(p.InputZone)
		}
	}
	r.finder.Clock, r.finder.Year = r.grain != datetext.Days, p.Year
	if err == nil && r.finder.Clock && r.finder.Pattern != nil && !r.finder.Pattern.HasTime() {
		err = fault.Params("dates.Params.Format %q has no time of day, which dates.Params.Zone, dates.Params.By=hour and dates.Params.By=minute need; add %%H:%%M", p.Format)
	}
	return r, err
}

func (r *rules) parseRange() error {
	r.until = math.MaxUint64
	for i, text := range []string{r.Since, r.Until} {
		period, start := datetext.ParseKey(text)
		switch {
		case text == "":
			continue
		case start.Year() == 0:
			return fault.Params("dates.Params.Since and dates.Params.Until are like 2024-03-09, 2024-03 or 2024-03-09T10, not %q", text)
		case i == 0:
			r.since = start
		default:
			r.until = period.Next(start)
		}
		r.grain = min(r.grain, period.Grain())
	}
	if r.since >= r.until {
		return fault.Params("dates.Params.Since is after dates.Params.Until")
	}
	return nil
}

func (r *rules) hasColumns() bool { return r.Group != "" || r.Distinct != "" }

// dateField returns "" if none was given.
func (p Params) dateField() string { return cmp.Or(p.FieldName, tally.Option(p.Field)) }

// fields returns those of the group, the distinct field, the time and the date that are given, in that order.
func (p Params) fields() []string {
	return slices.DeleteFunc([]string{p.Group, p.Distinct, p.TimeField, p.dateField()}, func(field string) bool { return field == "" })
}

func (p Params) query() record.Query {
	query := record.Query{Fields: p.fields(), Delimiter: p.Delimiter, FieldsOnly: !p.KeepRejects, Verbatim: p.KeepRejects, WantsHead: true}
	if p.dateField() == "" {
		query.Pick = p.pickColumn
	}
	if p.Format == "" && !p.KeepRejects {
		query.Resolution = p.resolution()
	}
	return query
}

// Schema returns what the counts of p mean.
func (p Params) Schema() tally.Schema {
	schema := tally.Schema{Name: "datecount", Options: map[string]string{
		"by": string(cmp.Or(p.By, Day)), "field": p.dateField(), "time-field": p.TimeField, "delimiter": p.Delimiter, "date-format": p.Format,
		"year": tally.Option(p.Year), "tz": p.Zone, "input-tz": p.InputZone, "fill": tally.Option(p.Fill),
		"since": p.Since, "until": p.Until, "group": p.Group, "distinct": p.Distinct,
	}}
	if p.Group != "" {
		schema.Columns = []string{"date", p.Group}
	}
	if p.Group == "date" || p.Group == "count" {
		schema.Columns[1] = "group"
	}
	return schema
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // each worker would have its own
		return nil, fault.Params("unknown time zone %q: use a name such as UTC or Asia/Tokyo", name)
	}
	return zone, nil
}
