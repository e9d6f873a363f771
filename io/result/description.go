// Package result is the format of a job's result: the names of its files, the rows
// in them, and the description that goes with them. It needs no Beam.
//
// docs/results.md specifies the format.
package result

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/beamtally/beamtally/io/storage"
)

// Version is the format that this release writes. Results of format 0 have no
// description.
const Version = 1

// MaxSize is the most that a description takes as JSON.
const MaxSize = 2000

// A Description says what a result is. It holds nothing of the input's text.
type Description struct {
	// Version is that of the format.
	Version int `json:"format"`
	// Job names the kind of job, such as "wordcount", and ID this run of it.
	Job string `json:"job"`
	ID  string `json:"id"`
	// Options holds the options that have shaped the result, by the names of their
	// flags. A long value stands as its digest.
	Options map[string]string `json:"options,omitempty"`
	Layout  Layout            `json:"layout"`
	Totals  Totals            `json:"totals"`
	// Parts is the number of parts, and Digest covers their names and sizes.
	Parts  int    `json:"parts"`
	Digest string `json:"digest"`
}

// Totals are a job's figures. All but Written are from before any key was left out.
type Totals struct {
	// Bytes and Lines are what was read.
	Bytes int64 `json:"bytes"`
	Lines int64 `json:"lines"`
	// Counted is the sum of all counts.
	Counted int64 `json:"counted"`
	// Distinct is the number of keys, and Written the number of rows in the parts.
	Distinct int64 `json:"distinct"`
	Written  int64 `json:"written"`
	// Notes holds how many lines each phrase applies to, such as "without a date".
	Notes map[string]int64 `json:"notes,omitempty"`
}

// IsCut reports whether the parts lack some of the keys.
func (d *Description) IsCut() bool { return d.Totals.Written < d.Totals.Distinct }

// Options returns options as a description holds them: without those that are empty, and
// with a digest in place of a long value.
func Options(options map[string]string) map[string]string {
	const longest = 64
	held := map[string]string{}
	for name, value := range options {
		if len(value) > longest || !utf8.ValidString(value) {
			value = digestOf([]byte(value))
		}
		if value != "" {
			held[name] = value
		}
	}
	return held
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:16])
}

// Digest returns the digest of the parts among the entries of a folder.
func Digest(entries []storage.Info) string {
	var lines []string
	for _, entry := range entries {
		if IsPart(entry) {
			lines = append(lines, fmt.Sprintf("%s %d\n", entry.Path.Base(), entry.Size))
		}
	}
	slices.Sort(lines)
	return digestOf([]byte(strings.Join(lines, "")))
}

// Encode returns d as JSON.
func (d *Description) Encode() ([]byte, error) {
	encoded, err := json.Marshal(d)
	if err == nil && len(encoded) >= MaxSize {
		err = fmt.Errorf("the names of the job, its columns and its options are too long: a result's description has room for %d bytes", MaxSize)
	}
	return append(encoded, '\n'), err
}

// ErrNewerFormat means that a later release has written a result.
var ErrNewerFormat = errors.New("a later release of Beamtally has written it")

// Describe returns the description of the result whose folder holds entries. It
// returns nil if there is none, or if the parts are not those that it describes.
func Describe(ctx context.Context, files storage.FileSystem, entries []storage.Info) (*Description, error) {
	at := slices.IndexFunc(entries, func(e storage.Info) bool { return e.Path.Base() == Success })
	if at < 0 {
		return nil, nil
	}
	success := entries[at].Path
	encoded, err := Attached(ctx, files, success)
	if err != nil {
		return nil, err
	}
	var d Description
	// A later format may give a field another type, and still tell its version.
	malformed := json.Unmarshal(encoded, &d) != nil
	if d.Version > Version {
		return nil, fmt.Errorf("%s has format %d: %w", success.Dir(), d.Version, ErrNewerFormat)
	}
	if malformed || d.Version != Version || !d.Layout.isValid() || d.Digest != Digest(entries) {
		return nil, nil //nolint:nilerr // such a folder reads as one without a description
	}
	return &d, nil
}
