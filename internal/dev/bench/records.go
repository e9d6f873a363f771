package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

func sentence(r *rand.Rand, words int, gaps ...string) string {
	var text strings.Builder
	for range words {
		text.WriteString(pick(r, "please", "deliver", "the", "parcel", "to", "my", "neighbour,", "café", `"fragile"`, "after", "six", "thanks"))
		text.WriteString(pick(r, gaps...))
	}
	return strings.TrimSpace(text.String())
}

var (
	events = generated("events.jsonl", 1_200_000, func(w *bytes.Buffer, number int, r *rand.Rand) {
		id := number
		if r.IntN(100) < 13 {
			id = r.IntN(number + 1)
		}
		user := r.IntN(200_000)
		fmt.Fprintf(w, `{"id":%d,"type":"%s","actor":{"id":%d,"login":"user%d","created_at":"2015-01-01T00:00:00Z"},`+
			`"repo":{"id":%d,"name":"group/project"},"text":%q,"created_at":"%s"}`+"\n",
			id, pick(r, "push", "push", "fork", "star", "issue"), user, user, r.IntN(1<<30),
			sentence(r, r.IntN(50), " ", " ", " ", " ", " ", "\n"), logTime(number, r).Format(time.RFC3339))
	})
	orders = generated("orders.csv", 4_000_000, func(w *bytes.Buffer, number int, r *rand.Rand) {
		if number == 0 {
			w.WriteString("id,email,note,country,total,ordered\n")
		}
		note := sentence(r, 4+r.IntN(12), " ", " ", pick(r, " ", " ", "\n"))
		fmt.Fprintf(w, "%d,user%d@example.com,\"%s\",%s,%d.%02d,%s\n", number, r.IntN(1_500_000), strings.ReplaceAll(note, `"`, `""`),
			pick(r, "DE", "FR", "US", "JP"), r.IntN(500), r.IntN(100), logTime(number, r).Format(time.DateTime))
	})
	ordersParquet   = asParquet("orders.parquet", orders, duckOrders)
	ordersParquet10 = asParquet("orders-ten-times.parquet", orders, `(`+strings.Repeat(`from `+duckOrders+` union all `, 9)+`from `+duckOrders+`)`)

	// documents has a line for each file in some folders of two releases of Linux.
	documents = input{"two-releases.jsonl", func(path string) error {
		return shell(`for source in linux-source-6.1 linux-source-6.12; do
			ls "$source"_*.deb >/dev/null 2>&1 || apt-get download "$source" >&2
			dpkg-deb --fsys-tarfile "$source"_*.deb | tar -xO "./usr/src/$source.tar.xz" | xz -dT0 | python3 -c "$2"
		done >"$1"`, path, filesAsJSON)
	}}
)

const filesAsJSON = `
import json, sys, tarfile
folders = "Documentation block crypto fs include kernel lib mm net security sound tools".split()
with tarfile.open(fileobj=sys.stdin.buffer, mode="r|") as archive:
    for file in archive:
        if file.isfile() and file.name.split("/")[1] in folders and file.name.endswith((".c", ".h", ".rst", ".yaml", ".txt")):
            text = archive.extractfile(file).read().decode(errors="replace")
            print(json.dumps({"path": file.name, "text": text}, ensure_ascii=False))`

func asParquet(name string, from input, table string) input {
	return input{name, func(path string) error {
		source, err := from.path()
		if err != nil {
			return err
		}
		_, err = database("DuckDB", `copy (from `+table+`) to '{out}' (format parquet)`).run(source)
		if err != nil {
			return err
		}
		return shell(`mv out "$1"`, path)
	}}
}

// The peers are told the columns and their types, so that they infer nothing.
const (
	clickHouseEvents = `file('{in}', 'JSONEachRow', 'type String, actor Tuple(id Int64), created_at String')`
	duckEvents       = `read_ndjson('{in}', columns={type:'VARCHAR', actor:'STRUCT(id BIGINT)', created_at:'VARCHAR'})`
	polarsEvents     = `pl.scan_ndjson('{in}', schema={'type': pl.String, 'actor': pl.Struct({'id': pl.Int64}), 'created_at': pl.String})`

	clickHouseOrders = `file('{in}', 'CSVWithNames', 'id Int64, email String, note String, country String, total String, ordered DateTime(\'UTC\')')`
	duckOrders       = `read_csv('{in}', header=true, auto_detect=false, quote='"', escape='"',
		columns={id:'BIGINT', email:'VARCHAR', note:'VARCHAR', country:'VARCHAR', total:'DECIMAL(9,2)', ordered:'TIMESTAMP'})`
	polarsOrders = `pl.scan_csv('{in}', schema={'id': pl.Int64, **dict.fromkeys(['email', 'note', 'country', 'total', 'ordered'], pl.String)})`

	polarsTSV    = `.sink_csv('{out}', separator='\t', include_header=False)`
	polarsUnique = `.unique('email', keep='first', maintain_order=True)`
)

func polars(expression string) peer { return database("Polars", expression) }

func recordRows() []row {
	count := func(what, keys, table string) string {
		return `select ` + keys + `, ` + what + ` from ` + table + ` group by all order by all`
	}
	polarsDays := func(table, day string) peer {
		return polars(table + `.group_by(day=` + day + `).len().sort('day')` + polarsTSV)
	}
	const eventDay, polarsEventDay = `substring(created_at, 1, 10)`, `pl.col('created_at').str.slice(0, 10)`
	return []row{
		{name: "records/per day, JSON", input: events, command: "datecount", reference: counting(0, eventDays), peers: []peer{
			clickHouse(count(`count(*)`, eventDay, clickHouseEvents)), duckDB(count(`count(*)`, eventDay, duckEvents)), polarsDays(polarsEvents, polarsEventDay),
		}},
		{name: "records/users per day and type, JSON", input: events, command: "datecount --group=type --distinct=actor.id", reference: reference{answer: usersPerDay}, peers: []peer{
			clickHouse(count(`uniqExact(actor.id)`, eventDay+`, type`, clickHouseEvents)), duckDB(count(`count(distinct actor.id)`, eventDay+`, type`, duckEvents)),
			polars(polarsEvents + `.group_by('type', day=` + polarsEventDay + `).agg(pl.col('actor').struct['id'].n_unique()).sort('day', 'type')` + polarsTSV),
		}},
		{name: "records/per day, CSV", input: orders, command: "datecount", reference: orderDays(1), peers: []peer{
			clickHouse(count(`count(*)`, `toDate(ordered)`, clickHouseOrders)), duckDB(count(`count(*)`, `ordered::date`, duckOrders)),
			polarsDays(polarsOrders, `pl.col('ordered').str.slice(0, 10)`),
		}},
		{name: "records/per day, Parquet", input: ordersParquet10, command: "datecount", reference: orderDays(10), peers: []peer{
			clickHouse(count(`count(*)`, `toDate(ordered)`, `file('{in}', 'Parquet')`)), duckDB(count(`count(*)`, `ordered::date`, `'{in}'`)),
			polarsDays(`pl.scan_parquet('{in}')`, `pl.col('ordered').dt.date()`),
		}},
		{name: "records/dedup by id, JSON", input: events, command: "dedup --field=id --order=first-seen",
			reference: firstOfEach(false, func(line string) string { return fmt.Sprint(parseEvent(line).ID) }), peers: []peer{
				clickHouse(`select line from LINES limit 1 by JSONExtractInt(line, 'id')`),
				duckDB(`select distinct on (json->>'id') json from read_ndjson_objects('{in}')`),
			}},
		{name: "records/dedup by e-mail, CSV", input: orders, command: "dedup --field=email --order=first-seen", peers: []peer{
			database("ClickHouse", `insert into function file('{out}', 'CSVWithNames') select * from `+clickHouseOrders+` limit 1 by email`),
			database("DuckDB", `copy (select distinct on (email) * from `+duckOrders+`) to '{out}' (format csv)`),
			polars(polarsOrders + polarsUnique + `.sink_csv('{out}')`),
		}},
		{name: "records/dedup by e-mail, Parquet", input: ordersParquet, command: "dedup --field=email --order=first-seen", peers: []peer{
			database("ClickHouse", `insert into function file('{out}', 'Parquet') select * from file('{in}', 'Parquet') limit 1 by email`),
			database("DuckDB", `copy (select distinct on (email) * from '{in}') to '{out}' (format parquet)`),
			polars(`pl.scan_parquet('{in}')` + polarsUnique + `.sink_parquet('{out}')`),
		}},
		{name: "records/words of a field, JSON", input: documents, command: "wordcount --field=text", reference: counting(0, documentWords), peers: []peer{
			clickHouse(count(`count(*)`, `arrayJoin(splitByWhitespace(text))`, `file('{in}', 'JSONEachRow', 'text String')`)),
			duckDB(count(`count(*)`, `k`, `(select unnest(string_split(replace(replace(text, E'\t', ' '), E'\n', ' '), ' ')) as k
				from read_ndjson('{in}', columns={text:'VARCHAR'})) where k <> ''`)),
		}},
	}
}

type event struct {
	ID         int
	Type, Text string
	Actor      struct{ ID int }
	Created    string `json:"created_at"`
}

// parseEvent leaves a damaged line empty, which then fails the comparison.
func parseEvent(line string) (e event) {
	_ = json.Unmarshal([]byte(line), &e)
	return e
}

func dayOf(stamp string) string { return stamp[:min(len(stamp), len(time.DateOnly))] }

func eventDays(line string) []string { return []string{dayOf(parseEvent(line).Created)} }

func documentWords(line string) []string {
	return hadoopWords(strings.NewReplacer("\n", " ", "\r", " ").Replace(parseEvent(line).Text))
}

func usersPerDay(lines []string, w *bytes.Buffer) {
	users := map[string]map[int]bool{}
	for _, line := range lines {
		e := parseEvent(line)
		key := dayOf(e.Created) + "\t" + e.Type
		if users[key] == nil {
			users[key] = map[int]bool{}
		}
		users[key][e.Actor.ID] = true
	}
	for _, key := range slices.Sorted(maps.Keys(users)) {
		fmt.Fprintf(w, "%s\t%d\n", key, len(users[key]))
	}
}

// orderDays counts the orders of each day in so many copies of them.
func orderDays(copies int) reference {
	return reference{orders, func(lines []string, w *bytes.Buffer) {
		rows, _ := csv.NewReader(strings.NewReader(strings.Join(lines[1:], "\n"))).ReadAll()
		var days []string
		for _, row := range rows {
			days = append(days, dayOf(row[len(row)-1]))
		}
		counting(0, func(day string) []string { return slices.Repeat([]string{day}, copies) }).answer(days, w)
	}}
}
