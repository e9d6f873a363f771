// Bench times the commands beside their peers, and checks their answers against a
// plain reference. `make bench` runs it; docs/performance.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	selected  = flag.String("rows", "^(main|own|records|features|near|options|codecs|memory)/", "run the rows whose group/name matches this")
	rounds    = flag.Int("rounds", 5, "take the best of so many runs")
	binaries  = flag.String("bin", "bin", "the folder with the commands")
	noPeers   = flag.Bool("no-peers", false, "time only our own commands")
	answer    = flag.String("reference", "", "print the checksum of this row's right answer, and exit")
	transform = flag.String("transform", "", "print how long this transform takes on a file, and exit")
	serve     = flag.Bool("serve-gcs", false, "stand in for Cloud Storage until standard input ends")
)

// cache holds the inputs, the peers and the outputs, outside the repository.
var cache string

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	if *transform != "" {
		return printPipelineTime(*transform, flag.Arg(0))
	}
	userCache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	cache = filepath.Join(userCache, "beamtally", "bench")
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return err
	}
	if *serve {
		return serveGCS()
	}
	rows := allRows()
	if i := slices.IndexFunc(rows, func(r row) bool { return r.name == *answer }); i >= 0 {
		return printReference(rows[i])
	}
	pattern, err := regexp.Compile(*selected)
	if err != nil {
		return err
	}
	fmt.Println("| row | input | read | Beamtally | peers | ratio |\n|---|--:|--:|--:|---|--:|")
	var failures error
	for _, r := range rows {
		if !pattern.MatchString(r.name) {
			continue
		}
		line, err := r.measure()
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", r.name, err))
			continue
		}
		fmt.Println(line)
	}
	return failures
}
