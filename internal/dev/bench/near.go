package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/beamtally/beamtally/internal/dev/testenv/bruteforce"
	"github.com/beamtally/beamtally/transforms/near"
)

var (
	// documentSample has whole folders, so that the files of both releases are in it.
	documentSample = derived("documents-sample.jsonl", documents,
		`grep -E '^\{"path": "[^/]*/(Documentation/[ab]|Documentation/devicetree/bindings/[a-i]|include/(dt-bindings|uapi)|tools/(arch|include)|lib/)' "$2" >"$1"`)

	templatePages      = pages("pages.txt", 1_000_000, 12)
	templatePagesTenth = pages("pages-tenth.txt", 100_000, 12)
	copies             = pages("copies.txt", 1_000_000, 0)
	copiesTenth        = pages("copies-tenth.txt", 100_000, 0)
)

// pages have 80 words in common, and up to so many of their own.
func pages(name string, count, own int) input {
	return generated(name, count, func(w *bytes.Buffer, _ int, r *rand.Rand) {
		for word := range 80 {
			fmt.Fprintf(w, "menu%d ", word)
		}
		for range min(own, 1) * (own/2 + r.IntN(own+1)) {
			fmt.Fprintf(w, "w%d ", r.IntN(50_000))
		}
		w.WriteByte('\n')
	})
}

func nearRows() []row {
	const command, small = "dedup --near --field=text", "dedup --near --memory=64MiB"
	return []row{
		{name: "near/documents", input: documents, command: command, peers: []peer{database("Daft",
			`daft.read_json('{in}').select(daft.functions.minhash(daft.col('text'), num_hashes=128, ngram_size=5, hash_function='xxhash')).collect()`)}},
		{name: "scale/near, documents in 64 MiB", input: documents, command: command + " --memory=64MiB"},
		{name: "scale/near, a million pages of one template", input: templatePages, command: small, peers: []peer{ourselves("a tenth", small, templatePagesTenth)}},
		{name: "scale/near, a million copies", input: copies, command: small, peers: []peer{ourselves("a tenth", small, copiesTenth)}},
	}
}

// recallRow must be the last, because its memory would be counted for every later process.
func recallRow() row {
	return row{name: "near/a sample against brute force", input: documentSample, command: "dedup --near --field=text", describe: precisionAndRecall}
}

// precisionAndRecall gives the share of the removed that resemble an earlier record that stayed, and the
// share of what brute force removes that was removed.
func precisionAndRecall(input, parts string) (string, error) {
	all, err := os.ReadFile(input)
	if err != nil {
		return "", err
	}
	kept, err := os.ReadFile(filepath.Join(parts, "part-r-00000"))
	if err != nil {
		return "", err
	}
	var sets []bruteforce.Set
	var stays []bool
	rest := string(kept)
	for line := range strings.Lines(string(all)) {
		var document struct{ Text string }
		if err := json.Unmarshal([]byte(line), &document); err != nil {
			return "", err
		}
		var stayed bool
		rest, stayed = strings.CutPrefix(rest, line)
		if document.Text != "" {
			sets, stays = append(sets, bruteforce.Shingles(document.Text, near.DefaultShingle)), append(stays, stayed)
		}
	}
	justified := bruteforce.Resemble(sets, near.DefaultThreshold, func(i int, _ bool) bool { return stays[i] })
	due := bruteforce.Resemble(sets, near.DefaultThreshold, func(_ int, resembles bool) bool { return !resembles })
	share := func(holds, among func(int) bool) string {
		var part, whole int
		for i := range sets {
			if among(i) {
				whole++
			}
			if among(i) && holds(i) {
				part++
			}
		}
		return fmt.Sprintf("%.2f%% (%d of %d)", 100*float64(part)/float64(whole), part, whole)
	}
	removed := func(i int) bool { return !stays[i] }
	return fmt.Sprintf("precision %s, recall %s", share(func(i int) bool { return justified[i] }, removed), share(removed, func(i int) bool { return due[i] })), nil
}
