package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	clickHouseLines = `file('{in}', 'LineAsString')`
	duckLines       = `read_csv('{in}', columns={'line':'VARCHAR'}, delim=E'\x01', quote='', escape='', header=false,
		auto_detect=false, strict_mode=false, ignore_errors=true)`
)

func clickHouse(query string) peer {
	return database("ClickHouse", `insert into function file('{out}', 'TSVRaw') `+strings.ReplaceAll(query, "LINES", clickHouseLines))
}

func duckDB(query string) peer {
	return database("DuckDB", `copy (`+strings.ReplaceAll(query, "LINES", duckLines)+`) to '{out}' (format csv, delimiter E'\t', header false, quote '')`)
}

func countBy(key string) string {
	return `select ` + key + ` as k, count(*) from LINES group by k order by k`
}

var (
	clickHouseWords = clickHouse(countBy(`arrayJoin(splitByWhitespace(line))`))
	duckWords       = duckDB(`select k, count(*) from (select unnest(string_split(replace(line, E'\t', ' '), ' ')) as k from LINES)
		where k <> '' group by k order by k`)
	plainWords = counting(0, hadoopWords)
	plainDedup = firstOfEach(true, wholeLine)
	accessDays = func(zone string) reference {
		return dateBetween("[", "]", "02/Jan/2006:15:04:05 -0700", zone, time.DateOnly)
	}
	shortDays = dateBetween("", " ", "2006-1-2", "UTC", time.DateOnly)
)

func wordsRow(name string, in input) row {
	return row{name: name, input: in, command: "wordcount", reference: plainWords, peers: []peer{clickHouseWords, duckWords}}
}

func dedupRow(name string, in input) row {
	return row{name: name, input: in, command: "dedup", reference: plainDedup, peers: []peer{
		clickHouse(`select line from LINES group by line order by line`), duckDB(`select distinct line from LINES order by line`),
	}}
}

// datesRow has the peers only cut the date out, by the same expression.
func datesRow(name string, in input, answer reference, cut string) row {
	return row{name: name, input: in, command: "datecount", reference: answer, peers: []peer{clickHouse(countBy(cut)), duckDB(countBy(cut))}}
}

const firstWord = `substring(line, 1, position(' ' in line) - 1)`

func mainRows() []row {
	return []row{
		wordsRow("main/words, prose", prose),
		wordsRow("main/words, prose x12", prose12),
		wordsRow("main/words, code", code),
		dedupRow("main/dedup, code", code),
		dedupRow("main/dedup, short lines", shortLines),
		datesRow("main/dates, short lines", shortLines, shortDays, firstWord),
		datesRow("main/dates, access log", accessLog, accessDays("UTC"), `substring(line, position('[' in line) + 1, 11)`),
	}
}

// ownJobRows are a job written on the public packages, beside one of ours on the same file.
func ownJobRows() []row {
	agent := counting(0, func(line string) []string {
		return []string{line[strings.Index(line, `" "`)+len(`" "`) : len(line)-1]}
	})
	const cut = `substring(line, position('" "' in line) + 3, length(line) - position('" "' in line) - 3)`
	own := row{name: "own/user agents", input: accessLog, command: "examples/agents", reference: agent, peers: []peer{clickHouse(countBy(cut))}}
	beside := own
	beside.name, beside.peers = "own/the same beside datecount", []peer{ourselves("datecount", "datecount", accessLog)}
	return []row{own, beside}
}

// portableRows are the main ones, by the build that processors without AVX2 get.
func portableRows() (rows []row) {
	for _, r := range mainRows() {
		r.name, r.command = strings.Replace(r.name, "main/", "portable/", 1), "portable/"+r.command
		rows = append(rows, r)
	}
	return rows
}

func optionRows() []row {
	option := func(command string, in input, answer reference, query string) row {
		return row{name: "options/" + command, input: in, command: command, reference: answer, peers: []peer{clickHouse(query)}}
	}
	// The reference has no rule for invalid UTF-8, of which the prose has a little.
	validProse := recoded("prose12-valid.txt", prose12, "utf-8")
	return []row{
		option("wordcount --ignore-case", prose12, counting(0, foldedWords), countBy(`arrayJoin(splitByWhitespace(lowerUTF8(line)))`)),
		option("wordcount --tokenizer=unicode", validProse, counting(0, unicodeWords), countBy(`arrayJoin(tokens(line))`)),
		option("wordcount --top=100", prose12, counting(100, hadoopWords),
			`select arrayJoin(splitByWhitespace(line)) as k, count(*) as n from LINES group by k order by n desc, k limit 100`),
		{name: "options/wordcount --ngrams=2", input: prose12, command: "wordcount --ngrams=2", reference: counting(0, bigrams), peers: []peer{
			clickHouse(countBy(`arrayJoin(arrayMap((a, b) -> a || ' ' || b, arrayPopBack(splitByWhitespace(line) as w), arrayPopFront(w)))`)),
			duckDB(`select k, count(*) from (select unnest(w[:-2]) || ' ' || unnest(w[2:]) as k
				from (select list_filter(string_split(replace(line, E'\t', ' '), ' '), lambda x: x <> '') as w from LINES)) group by k order by k`),
		}},
		option("dedup --field=1", accessLog, firstOfEach(true, func(line string) string { return hadoopWords(line)[0] }),
			`select any(line) from LINES group by `+firstWord+` as k order by k`),
		option("dedup --order=first-seen", code, firstOfEach(false, wholeLine),
			`select line from (select line, rowNumberInAllBlocks() as n from LINES) group by line order by min(n)`),
		option("datecount --tz=Asia/Tokyo", accessLog, accessDays("Asia/Tokyo"),
			countBy(`toDate(parseDateTime(substring(line, position('[' in line) + 1, 26), '%d/%b/%Y:%H:%i:%s %z', 'UTC'), 'Asia/Tokyo')`)),
	}
}

func codecRows() []row {
	packed := func(name string, in input) row {
		return row{name: "codecs/words, " + name, input: in, command: "wordcount", reference: plainWords.of(prose12), peers: []peer{clickHouseWords}}
	}
	check := peer{"bzip2 -t", func(input string) (cost, error) {
		took, _, err := timed(exec.Command("bzip2", "-t", input))
		return took, err
	}}
	return []row{
		packed("24 gzip files", gzipFolder), packed("one zstd file", zstdFile),
		{name: "codecs/words, one bzip2 file", input: derived("prose.txt.bz2", prose, `bzip2 <"$2" >"$1"`), command: "wordcount", reference: plainWords.of(prose), peers: []peer{check}},
	}
}

// ourselves is a peer that is one of our own commands, on its own input.
func ourselves(name, command string, in input) peer {
	return peer{name, func(string) (cost, error) {
		path, err := in.path()
		if err != nil {
			return cost{}, err
		}
		took, _, err := runCommand(command, path)
		return took, err
	}}
}

// inShell runs a script with the commands' folder, the input and the output as its
// arguments. The output is a file or a folder of parts.
func inShell(script string) func(string) (cost, string, error) {
	return func(input string) (cost, string, error) {
		out, err := output()
		if err != nil {
			return cost{}, "", err
		}
		bin, err := filepath.Abs(*binaries)
		if err != nil {
			return cost{}, "", err
		}
		took, _, err := timed(exec.Command("bash", "-euo", "pipefail", "-c", `PATH=$1:$PATH; shift; `+script, "bench", bin, input, out))
		return took, out, err
	}
}

func memoryRows() []row {
	const small, usualLimit = "dedup --memory=64MiB", "ulimit -n 1024; "
	return []row{
		{name: "memory/distinct lines, 10 times a budget of 64 MiB", input: distinct, command: small, reference: plainDedup,
			peers: []peer{ourselves("all in memory", "dedup", distinct)}},
		{name: "memory/the same on 64 goroutines", input: distinct, reference: plainDedup,
			ours: inShell(`GOMAXPROCS=64 exec ` + small + ` "$1" "$2"`)},
		{name: "memory/ten times the input, in 64 MiB", input: distinct, command: small, reference: plainDedup,
			peers: []peer{ourselves("a tenth", small, distinctTenth)}},
		{name: "huge/ten times the input again, in 64 MiB", input: distinctX10, command: small,
			peers: []peer{ourselves("a tenth", small, distinct)}},
		{name: "memory/100,000 files in 64 MiB", input: tinyFiles, reference: plainWords.of(prose),
			ours: inShell(usualLimit + `exec wordcount --memory=64MiB "$1" "$2"`)},
		{name: "memory/1,000 reducers in 64 MiB", input: distinct,
			ours: inShell(usualLimit + `exec ` + small + ` --reducers=1000 "$1" "$2"`)},
		{name: "memory/20,000 reducers in 128 MiB", input: distinctTenth, command: "dedup --memory=128MiB --reducers=20000"},
		{name: "memory/4 MB of stop words in 64 MiB", input: prose,
			ours: inShell(`seq 1000000 1490000 >"$2.stop"; exec wordcount --memory=64MiB --stop-words="$2.stop" "$1" "$2"`)},
		{name: "memory/30,000 paths of 240 bytes in 64 MiB", input: longPaths, command: "wordcount --memory=64MiB"},
		{name: "memory/ten zstd windows of 32 MiB, in 256 MiB on 16 goroutines", input: wideWindows, ours: inShell(`GOMAXPROCS=16 exec wordcount --memory=256MiB "$1" "$2"`)},
		{name: "memory/a line of 100 MB in 64 MiB, folded and in order", input: hugeLine, command: small + " --ignore-case --order=first-seen"},
		{name: "memory/a line of 100 MB in 64 MiB, as JSON", input: hugeLine, command: small + " --format=json"},
		{name: "memory/lines of 1 MB in 64 MiB", input: megabyteLines, command: small},
		{name: "memory/the same in 256 MiB on 32 goroutines", input: megabyteLines, ours: inShell(`GOMAXPROCS=32 exec dedup --memory=256MiB "$1" "$2"`)},
	}
}

// wideRows are inputs that nothing was tuned to.
func wideRows() []row {
	tiny := wordsRow("wide/words, 100,000 files", tinyFiles)
	tiny.reference, tiny.peers = plainWords.of(prose), tiny.peers[:1]
	long := wordsRow("wide/words, one line", oneLine)
	long.peers = long.peers[:1] // DuckDB drops such a line
	return []row{
		wordsRow("wide/words, 10 kB", smallFile),
		wordsRow("wide/words, Russian", russian),
		wordsRow("wide/words, Chinese", chinese),
		wordsRow("wide/words, C headers", headers),
		wordsRow("wide/words, JSON log", jsonLog),
		long, tiny,
		dedupRow("wide/dedup, C headers", headers),
		dedupRow("wide/dedup, CRLF", crlf),
		dedupRow("wide/dedup, all distinct", distinct),
		dedupRow("wide/dedup, one key", oneKey),
		dedupRow("wide/dedup, sorted", sorted),
		dedupRow("wide/dedup, shared prefixes", urls),
		dedupRow("wide/dedup, 240 kB lines", longLines),
		datesRow("wide/dates, JSON log", jsonLog, dateBetween(`"time":"`, `"`, time.RFC3339, "UTC", time.DateOnly),
			`substring(line, position('"time":"' in line) + 8, 10)`),
		datesRow("wide/dates, syslog", syslog, dateBetween("", " web", time.Stamp, "UTC", "01-02"), `substring(line, 1, 6)`),
		datesRow("wide/dates, no dates", undated, dateBetween("", " ", time.DateOnly, "UTC", time.DateOnly),
			`substring(line, position('2024-' in line), 10 * sign(position('2024-' in line)))`),
	}
}

// wayRows count the same words through each way in and out.
func wayRows() []row {
	way := func(name string, in, text input, script string) row {
		return row{name: "ways/" + name, input: in, reference: plainWords.of(text), ours: inShell(script)}
	}
	rows := []row{
		way("pipe in, standard output out", prose12, prose12, `cat "$1" | wordcount >"$2"`),
		way("prism", prose12, prose12, `exec wordcount --runner=prism "$1" "$2"`),
		way("UTF-16", recoded("russian-utf16.txt", russian, "utf-16"), russian, `exec wordcount "$1" "$2"`),
		{name: "ways/windows-1251", input: recoded("russian-1251.txt", russian, "windows-1251"), command: "wordcount --encoding=windows-1251"},
		{name: "ways/gbk", input: recoded("chinese-gbk.txt", chinese, "gbk"), command: "wordcount --encoding=gbk"},
		{name: "ways/csv out", input: code, command: "wordcount --format=csv"},
		{name: "ways/json out", input: code, command: "wordcount --format=json"},
		{name: "ways/--date-format", input: accessLog, command: "datecount --date-format=%d/%b/%Y", reference: accessDays("UTC")},
		{name: "ways/report", input: counted("code-words", "wordcount", code), ours: inShell(`exec report --html="$2" "$1"`)},
	}
	for _, codec := range []string{"gz", "bz2", "deflate", "zst", "snappy", "lz4", "xz"} {
		compress := "dedup --compress=" + codec
		rows = append(rows,
			row{name: "ways/" + codec + " out", input: prose, command: compress},
			row{name: "ways/" + codec + " in", input: counted("prose-"+codec, compress, prose), command: "dedup", reference: plainDedup.of(prose)})
	}
	return rows
}

// counted is the output of one of our commands, as an input.
func counted(name, command string, from input) input {
	return input{name, func(path string) error {
		source, err := from.path()
		if err == nil {
			_, _, err = timed(ourCommand(command, source, path))
		}
		return err
	}}
}

func allRows() []row {
	return slices.Concat(mainRows(), ownJobRows(), recordRows(), featureRows(), nearRows(), portableRows(), optionRows(), codecRows(), memoryRows(), wideRows(), wayRows(), libraryRows(), clusterRows(), gcsRows(), []row{recallRow()})
}
