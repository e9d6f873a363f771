package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An input is a file or folder that is made once and then kept in the cache.
type input struct {
	name string
	make func(path string) error
}

func (in input) path() (string, error) {
	path := filepath.Join(cache, in.name)
	done := path + ".done"
	if _, err := os.Stat(done); err == nil {
		return path, nil
	}
	log.Println("making", in.name)
	if err := errors.Join(os.RemoveAll(path), in.make(path)); err != nil {
		return "", fmt.Errorf("making %s: %w", in.name, err)
	}
	return path, os.WriteFile(done, nil, 0o600)
}

// fromDebian makes an input by a script that reads a package's files as a tar stream.
func fromDebian(name, pkg, script string) input {
	return input{name, func(path string) error {
		return shell(`ls "$2"_*.deb >/dev/null 2>&1 || apt-get download "$2"
			dpkg-deb --fsys-tarfile "$2"_*.deb | { `+script+`; } >"$1"`, path, pkg)
	}}
}

// derived makes the input $1 from the input $2 by a script.
func derived(name string, from input, script string) input {
	return input{name, func(path string) error {
		source, err := from.path()
		if err != nil {
			return err
		}
		return shell(script, path, source)
	}}
}

func repeated(name string, from input, times int) input {
	return derived(name, from, fmt.Sprintf(`for _ in $(seq %d); do cat "$2"; done >"$1"`, times))
}

// generated makes an input of seeded lines.
func generated(name string, lines int, line func(w *bytes.Buffer, number int, random *rand.Rand)) input {
	return input{name, func(path string) error {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		random := rand.New(rand.NewPCG(1, 2))
		for number := 0; number < lines && err == nil; number++ {
			if line(&text, number, random); text.Len() > 1<<20 || number == lines-1 {
				_, err = text.WriteTo(f)
			}
		}
		return errors.Join(err, f.Close())
	}}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// logTime spaces the lines of a log about ten seconds apart.
func logTime(number int, random *rand.Rand) time.Time {
	return time.Date(2024, 1, 1, 0, 0, number*10+random.IntN(10), 0, time.UTC)
}

func address(random *rand.Rand) string {
	host := random.IntN(200_000) * 21467
	return fmt.Sprintf("%d.%d.%d.%d", 1+host>>24%223, host>>16&255, host>>8&255, host&255)
}

func randomHex(w *bytes.Buffer, _ int, random *rand.Rand) {
	fmt.Fprintf(w, "%016x%016x%016x%015x\n", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()>>4)
}

var (
	prose   = fromDebian("prose.txt", "dict-gcide", `tar -xO ./usr/share/dictd/gcide.dict.dz | gzip -d`)
	prose12 = repeated("prose12.txt", prose, 12)
	code    = fromDebian("code.txt", "linux-source-6.1", `tar -xO ./usr/src/linux-source-6.1.tar.xz | tar -xJO --wildcards '*.c'`)

	shortLines = generated("short.txt", 30_000_000, func(w *bytes.Buffer, _ int, r *rand.Rand) {
		fmt.Fprintf(w, "%d-%d-%d %c\n", 2012+r.IntN(10), 1+r.IntN(12), 1+r.IntN(28), 'A'+r.IntN(8))
	})
	accessLog = generated("access.log", 3_000_000, func(w *bytes.Buffer, number int, r *rand.Rand) {
		fmt.Fprintf(w, "%s - - [%s] \"%s /%s/%d HTTP/1.1\" %s %d \"%s\" \"%s\"\n",
			address(r), logTime(number, r).Format("02/Jan/2006:15:04:05 -0700"), pick(r, "GET", "GET", "GET", "POST"),
			pick(r, "products", "api/v1/items", "static/img", "blog"), r.IntN(100_000), pick(r, "200", "200", "304", "404"), r.IntN(50_000),
			pick(r, "-", "https://example.com/", "https://example.org/search"),
			pick(r, "Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox/123.0", "curl/8.5.0",
				"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/122.0"))
	})

	gzipFolder  = derived("gzip", prose12, `mkdir "$1"; split -n l/24 --filter='gzip >"$FILE.gz"' "$2" "$1/"`)
	zstdFile    = derived("prose12.txt.zst", prose12, `zstd -q "$2" -o "$1"`)
	tinyFiles   = derived("tiny", prose, `mkdir "$1"; split -a 4 -n l/100000 "$2" "$1/"`)
	longPaths   = derived("long-paths", prose, `mkdir "$1"; split -a 4 -n l/30000 "$2" "$1/$(printf "%0$((235 - ${#1}))d" 0)"`)
	hugeLine    = derived("huge-line.txt", prose12, `head -c 100000000 "$2" | tr '\n' ' ' >"$1"`)
	wideWindows = derived("wide-windows", prose, `mkdir "$1"; for i in $(seq 10); do zstd -q --long=25 <"$2" >"$1/$i.zst"; done`)
	smallFile   = derived("small.txt", prose, `head -n 300 "$2" >"$1"`)

	distinct      = generated("distinct.txt", 10<<20, randomHex)
	distinctTenth = generated("distinct-tenth.txt", 1<<20, randomHex)
	distinctX10   = generated("distinct-x10.txt", 100<<20, randomHex)

	russian = repeated("russian.txt", fromDebian("russian-once.txt", "fortunes-ru",
		`tar -xO --wildcards './usr/share/games/fortunes/ru/*' --exclude='*.dat' --exclude='*.u8'`), 100)
	chinese = repeated("chinese.txt", fromDebian("chinese-once.txt", "manpages-zh",
		`tar -xO --wildcards './usr/share/man/*.gz' | gzip -d`), 25)
	headers = fromDebian("headers.txt", "linux-source-6.1", `tar -xO ./usr/src/linux-source-6.1.tar.xz | tar -xJO --wildcards '*.h'`)
	crlf    = derived("crlf.txt", shortLines, `sed 's/$/\r/' "$2" >"$1"`)
	oneLine = derived("one-line.txt", prose12, `tr '\n' ' ' <"$2" >"$1"`)
	jsonLog = generated("json.log", 2_500_000, func(w *bytes.Buffer, number int, r *rand.Rand) {
		fmt.Fprintf(w, `{"level":"%s","client":"%s","request":"%016x","status":%s,"time":"%s","message":"%s"}`+"\n",
			pick(r, "info", "info", "warn"), address(r), r.Uint64(), pick(r, "200", "500"), logTime(number, r).Format(time.RFC3339),
			pick(r, "request served", "cache miss, asking the origin", "upstream timed out after 3 retries"))
	})
	syslog = generated("sys.log", 5_000_000, func(w *bytes.Buffer, number int, r *rand.Rand) {
		fmt.Fprintf(w, "%s web%d sshd[%d]: Accepted publickey from %s\n", logTime(number/2, r).Format(time.Stamp), r.IntN(20), r.IntN(32768), address(r))
	})
	undated = derived("undated.txt", prose12, `{ echo 2024-03-09; tr -d '0-9' <"$2"; } >"$1"`)
	oneKey  = generated("one-key.txt", 20_000_000, func(w *bytes.Buffer, _ int, _ *rand.Rand) { fmt.Fprintln(w, "the very same line") })
	sorted  = generated("sorted.txt", 15_000_000, func(w *bytes.Buffer, number int, _ *rand.Rand) { fmt.Fprintf(w, "customer-%012d\n", number) })
	urls    = generated("urls.txt", 4_000_000, func(w *bytes.Buffer, _ int, r *rand.Rand) {
		fmt.Fprintf(w, "https://static.example.com/assets/production/eu-west-1/customers/uploads/images/thumbnails/%d.png\n", r.IntN(4_000_000))
	})
	megabyteLines = generated("megabyte-lines.txt", 400, func(w *bytes.Buffer, _ int, r *rand.Rand) {
		fmt.Fprintf(w, "%d%s\n", r.Uint64(), strings.Repeat(" lorem", 170_000))
	})
	longLines = generated("long-lines.txt", 2000, func(w *bytes.Buffer, _ int, r *rand.Rand) {
		fmt.Fprintf(w, "%s%d\n", strings.Repeat("lorem ipsum ", 20_000), r.IntN(1000))
	})
)

// recoded returns from in another encoding, without what that cannot hold.
func recoded(name string, from input, encoding string) input {
	return derived(name, from, `iconv -c -f utf-8 -t `+encoding+` "$2" >"$1" || test -s "$1"`)
}
