package report

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/beamtally/beamtally/internal/text/field"
	"github.com/beamtally/beamtally/internal/text/lines"
	"github.com/beamtally/beamtally/io/storage"
)

// findParts takes a job's folder or, as -getmerge leaves it, a single file.
func (s settings) findParts(ctx context.Context, config storage.Config, name string) ([]storage.Info, error) {
	matches, exact, err := config.Glob(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0 || !exact:
		return nil, config.Missing("output", name, true)
	case matches[0].Kind != storage.Folder:
		return matches, nil
	}
	dir := matches[0].Path
	files, err := config.FileSystem(dir)
	if err != nil {
		return nil, err
	}
	entries, err := files.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	if !s.incomplete && !slices.ContainsFunc(entries, func(e storage.Info) bool { return e.Path.Base() == "_SUCCESS" }) {
		return nil, fmt.Errorf("%s has no _SUCCESS, so its job may not have finished\nAdd --incomplete to report on it anyway", dir)
	}
	return slices.DeleteFunc(entries, func(e storage.Info) bool { return e.Path.IsHidden() }), nil
}

func (s settings) readPart(ctx context.Context, config storage.Config, part storage.Info, found *findings) error {
	split := lines.Split{
		Ranges: []lines.Range{{File: lines.NewFile(part), End: part.Size}}, Format: lines.Format{Raw: true}, Storage: config,
	}
	parse, number := s.parseTSV, 0
	return lines.EachLine(ctx, split, func(line []byte) error {
		if number++; number == 1 {
			if name, ok := strings.CutSuffix(string(line), ",count"); ok && slices.Contains(keyNames, name) {
				parse, found.keyName = parseCSV, name
				return nil
			}
			for _, name := range keyNames {
				if _, _, isTSV := parse(line); !isTSV && bytes.HasPrefix(line, []byte(`{"`+name+`":`)) {
					parse, found.keyName = parseJSON, name
				}
			}
		}
		key, count, ok := parse(line)
		if !ok || count < 0 {
			return fmt.Errorf("line %d of %s is not a key and a count: %.100q\nName the output of a counting job, and its --separator if that is not TAB", number, part.Path, line)
		}
		found.add(key, count)
		return nil
	})
}

var keyNames = []string{"word", "date", "line", "key"}

func cutCount(line []byte, separator string) (key []byte, count int64, ok bool) {
	at := bytes.LastIndex(line, []byte(separator))
	if at < 0 {
		return nil, 0, false
	}
	count, err := strconv.ParseInt(string(line[at+len(separator):]), 10, 64)
	return line[:at], count, err == nil
}

func (s settings) parseTSV(line []byte) ([]byte, int64, bool) { return cutCount(line, s.separator) }

var csvCell, _ = field.New(1, ",")

func parseCSV(line []byte) ([]byte, int64, bool) {
	cell, count, ok := cutCount(line, ",")
	key := csvCell.Value(cell, new([]byte))
	if rest, guarded := bytes.CutPrefix(key, []byte("'")); guarded && field.IsFormula(rest) {
		key = rest
	}
	return key, count, ok
}

func parseJSON(line []byte) ([]byte, int64, bool) {
	head, count, ok := cutCount(bytes.TrimSuffix(line, []byte("}")), `,"count":`)
	_, quoted, _ := bytes.Cut(head, []byte(":"))
	var key string
	err := json.Unmarshal(quoted, &key)
	return []byte(key), count, ok && err == nil
}
