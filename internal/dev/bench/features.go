package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

var (
	// surveys has its date in the middle of forty short columns.
	surveys = generated("surveys.csv", 2_500_000, func(w *bytes.Buffer, number int, r *rand.Rand) {
		for column := range 40 {
			switch {
			case number == 0:
				fmt.Fprint(w, "q", column)
			case column == 25:
				w.WriteString(logTime(r.IntN(1<<22), r).Format(time.DateOnly))
			default:
				w.WriteString(pick(r, "yes", "no", "", "1", "2", "often", "47.5"))
			}
			w.WriteByte(",\n"[column/39])
		}
	})
	visits = generated("visits.csv", 20_000_000, func(w *bytes.Buffer, number int, r *rand.Rand) {
		if number == 0 {
			w.WriteString("user,day\n")
		}
		fmt.Fprintf(w, "%d,%s\n", r.IntN(1_000_000), logTime(number/8, r).Format(time.DateOnly))
	})
)

// The rows of exports are in no order, and have their times in a layout.
func export(name, layout string) input {
	return generated(name, 3_000_000, func(w *bytes.Buffer, number int, r *rand.Rand) {
		if number == 0 {
			w.WriteString("id,session,customer,country,at,url\n")
		}
		fmt.Fprintf(w, "%d,%016x%016x,Customer %d,%s,%s,/p/%d/view\n", number, r.Uint64(), r.Uint64(), r.IntN(300_000),
			pick(r, "DE", "FR", "US", "JP"), logTime(r.IntN(4_000_000), r).Format(layout), r.IntN(5000))
	})
}

var (
	isoExport, dottedExport, usExport = export("iso.csv", time.DateTime), export("dotted.csv", "02.01.2006 15:04"), export("us.csv", `"1/2/2006 3:04 PM"`)

	listsParquet = asParquet("lists.parquet", isoExport, `(select *, [id % 7, id % 11] as tags from read_csv('{in}'))`)
)

// tableRow has ClickHouse and DuckDB run one query on TABLE, and write it in a format.
func tableRow(name, command string, in input, tables [2]string, format, query string) row {
	formats := map[string][2]string{
		"tsv": {"TSVRaw", `format csv, delimiter E'\t', header false`}, "csv": {"CSVWithNames", "format csv"},
		"json": {"JSONEachRow", "format json"}, "parquet": {"Parquet", "format parquet"},
	}[format]
	return row{name: "features/" + name, input: in, command: command, peers: []peer{
		database("ClickHouse", `insert into function file('{out}', '`+formats[0]+`') `+strings.ReplaceAll(query, "TABLE", tables[0])),
		database("DuckDB", `copy (`+strings.ReplaceAll(query, "TABLE", tables[1])+`) to '{out}' (`+formats[1]+`)`),
	}}
}

// featureRows time the options for records, on tables of other shapes too.
func featureRows() []row {
	csv, json := [2]string{clickHouseOrders, duckOrders}, [2]string{clickHouseEvents, duckEvents}
	parquet := [2]string{`file('{in}', 'Parquet')`, `'{in}'`}
	guessed := [2]string{`file('{in}', 'CSVWithNames')`, `read_csv('{in}')`}
	lines := [2]string{clickHouseLines, duckLines}
	words := [2]string{
		`(select arrayJoin(splitByWhitespace(line)) as word from ` + clickHouseLines + `)`,
		`(select unnest(string_split(replace(line, E'\t', ' '), ' ')) as word from ` + duckLines + `)`,
	}
	exported := func(clickHouseTime, duckTime string) [2]string {
		return [2]string{
			`(select ` + clickHouseTime + ` as t from file('{in}', 'CSVWithNames', 'at String'))`,
			`(select ` + duckTime + ` as t from read_csv('{in}', all_varchar=true, sample_size=100))`,
		}
	}
	count := func(keys string) string { return `select ` + keys + `, count(*) from TABLE group by all order by all` }
	matchingDays := func(name, pattern string) row {
		return tableRow("per day where a pattern matches, "+name, "datecount --where=~"+pattern, accessLog, [2]string{
			clickHouseLines + ` where match(line, '` + pattern + `')`, duckLines + ` where regexp_matches(line, '` + pattern + `')`,
		}, "tsv", count(`substring(line, position('[' in line) + 1, 11)`))
	}
	const unique = `select distinct on (email) * from TABLE`
	return []row{
		tableRow("per day, 40 columns", "datecount", surveys, guessed, "tsv", count(`q25`)),
		tableRow("per day, 2 columns", "datecount", visits, guessed, "tsv", count(`day`)),
		tableRow("users per day, 2 columns", "datecount --distinct=user", visits, guessed, "tsv", `select day, count(distinct user) from TABLE group by all order by all`),
		tableRow("per day and country, CSV", "datecount --group=country", orders, csv, "tsv", count(`ordered::date, country`)),
		tableRow("per hour, CSV", "datecount --by=hour", orders, csv, "tsv", count(`date_trunc('hour', ordered)`)),
		tableRow("per day, 09.03.2024 in no order", "datecount", dottedExport,
			exported(`parseDateTime(at, '%d.%m.%Y %H:%i')`, `strptime("at", '%d.%m.%Y %H:%M')`), "tsv", count(`t::date`)),
		tableRow("per day, 3/9/2024 in no order", "datecount", usExport,
			exported(`parseDateTimeBestEffortUS(at)`, `strptime("at", '%m/%d/%Y %I:%M %p')`), "tsv", count(`t::date`)),
		tableRow("per day in a zone, in no order", "datecount --tz=Europe/Berlin", isoExport,
			exported(`toTimeZone(toDateTime(at, 'UTC'), 'Europe/Berlin')`, `timezone('Europe/Berlin', timezone('UTC', "at"::timestamp))`), "tsv", count(`t::date`)),
		tableRow("per minute, in no order", "datecount --by=minute", isoExport, exported(`toDateTime(at)`, `"at"::timestamp`), "tsv", count(`date_trunc('minute', t)`)),
		tableRow("per day in a zone, 3/9/2024 in no order", "datecount --tz=Europe/Berlin", usExport,
			exported(`toTimeZone(parseDateTimeBestEffortUS(at, 'UTC'), 'Europe/Berlin')`,
				`timezone('Europe/Berlin', timezone('UTC', strptime("at", '%m/%d/%Y %I:%M %p')))`), "tsv", count(`t::date`)),
		tableRow("per day in a zone, Parquet in no order", "datecount --tz=Europe/Berlin", listsParquet, [2]string{
			`(select toDate("at", 'Europe/Berlin') as day from file('{in}', 'Parquet'))`,
			`(select timezone('Europe/Berlin', timezone('UTC', "at"))::date as day from '{in}')`,
		}, "tsv", count(`day`)),
		tableRow("customers per day, 09.03.2024 in no order", "datecount --distinct=customer", dottedExport, [2]string{
			`(select parseDateTime(at, '%d.%m.%Y %H:%i') as t, customer from file('{in}', 'CSVWithNames', 'customer String, at String'))`,
			`(select strptime("at", '%d.%m.%Y %H:%M') as t, customer from read_csv('{in}', all_varchar=true, sample_size=100))`,
		}, "tsv", `select t::date, count(distinct customer) from TABLE group by all order by all`),
		tableRow("customers per day, Parquet", "datecount --distinct=customer", listsParquet, parquet, "tsv",
			`select "at"::date, count(distinct customer) from TABLE group by all order by all`),
		tableRow("per day where, JSON", "datecount --where=type=push", events, json, "tsv",
			`select substring(created_at, 1, 10), count(*) from TABLE where type = 'push' group by all order by all`),
		matchingDays("in any case", `(?i)firefox`), matchingDays("one of two", `Firefox|Safari`),
		tableRow("per day by --date-format, JSON log", "datecount --date-format=%Y-%m-%d", jsonLog, lines, "tsv",
			count(`substring(line, position('"time":"' in line) + 8, 10)`)),
		tableRow("per day by --date-format, access log", "datecount --date-format=%d/%b/%Y", accessLog, lines, "tsv",
			count(`substring(line, position('[' in line) + 1, 11)`)),
		tableRow("per day by --date-format, 09.03.2024 in no order", "datecount --date-format=%d.%m.%Y", dottedExport,
			exported(`parseDateTime(at, '%d.%m.%Y %H:%i')`, `strptime("at", '%d.%m.%Y %H:%M')`), "tsv", count(`t::date`)),
		tableRow("values of a field, short lines", "wordcount --field=2", shortLines, [2]string{
			`(select splitByChar(' ', line)[2] as kind from ` + clickHouseLines + `)`, `(select split_part(line, ' ', 2) as kind from ` + duckLines + `)`,
		}, "tsv", count(`kind`)),
		tableRow("values of a column, CSV", "wordcount --tokenizer=none --field=email", orders, csv, "tsv", count(`email`)),
		tableRow("values of a column, Parquet", "wordcount --tokenizer=none --field=email", ordersParquet, parquet, "tsv", count(`email`)),
		tableRow("values of a field, access log", "wordcount --field=7", accessLog, [2]string{
			`(select splitByChar(' ', line, 8)[7] as path from ` + clickHouseLines + `)`, `(select split_part(line, ' ', 7) as path from ` + duckLines + `)`,
		}, "tsv", count(`path`)),
		tableRow("words to CSV", "wordcount --format=csv", code, words, "csv", count(`word`)),
		tableRow("words to JSON", "wordcount --format=json", code, words, "json", count(`word`)),
		tableRow("dedup of whole rows, CSV", "dedup", visits, guessed, "csv", `select distinct * from TABLE order by all`),
		tableRow("dedup of short lines, first seen", "dedup --order=first-seen", shortLines, lines, "tsv", `select distinct on (line) line from TABLE`),
		tableRow("dedup of short lines, in any case", "dedup --ignore-case", shortLines, lines, "tsv",
			`select distinct on (lower(line)) line from TABLE order by lower(line)`),
		tableRow("dedup by e-mail, sorted, CSV", "dedup --field=email", orders, csv, "csv", unique+` order by email`),
		tableRow("dedup by e-mail, sorted, Parquet", "dedup --field=email", ordersParquet, parquet, "parquet", unique+` order by email`),
		tableRow("dedup, Parquet with lists", "dedup --field=customer --order=first-seen", listsParquet, parquet, "parquet", `select distinct on (customer) * from TABLE`),
		tableRow("dedup keeping the highest, CSV", "dedup --field=email --keep=max:id", orders, csv, "csv", unique+` order by email, id desc`),
		tableRow("dedup keeping the latest, CSV", "dedup --field=customer --keep=max:at", isoExport, guessed, "csv",
			`select distinct on (customer) * from TABLE order by customer, "at" desc`),
		tableRow("dedup, CSV to JSON", "dedup --field=email --order=first-seen --format=json", orders, csv, "json", unique),
		tableRow("dedup, Parquet to CSV", "dedup --field=email --order=first-seen --format=csv", ordersParquet, parquet, "csv", unique),
	}
}
