package dfs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/beamtally/beamtally/internal/text/stdout"
	"github.com/beamtally/beamtally/io/storage"
)

func (s *shell) list(ctx context.Context, patterns []string) error {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	// Like Hadoop, show paths with their scheme only if one was typed.
	s.hideOrigin = !strings.Contains(strings.Join(patterns, " "), ":/")
	return s.each(ctx, patterns, func(e entry) error {
		if e.Kind != storage.Folder || s.has("-d") {
			return s.show([]entry{e})
		}
		return s.listFolder(ctx, e)
	})
}

func (s *shell) listFolder(ctx context.Context, folder entry) error {
	entries, err := folder.children(ctx)
	entries = slices.DeleteFunc(entries, func(e entry) bool { return isChecksum(e.Info) })
	if err != nil || len(entries) == 0 {
		return err
	}
	if !s.has("-R") {
		if !s.has("-C") {
			err = stdout.Print(fmt.Sprintf("Found %d items\n", len(entries)))
		}
		return cmp.Or(err, s.show(entries))
	}
	for _, e := range entries {
		if err = s.show([]entry{e}); err == nil && e.Kind == storage.Folder && !e.Link {
			err = s.listFolder(ctx, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// show prints entries in the columns of `hadoop fs -ls`.
func (s *shell) show(entries []entry) error {
	ownerWidth, groupWidth := 1, 1
	for _, e := range entries {
		ownerWidth, groupWidth = max(ownerWidth, len(e.Owner)), max(groupWidth, len(e.Group))
	}
	var lines []byte
	for _, e := range entries {
		name := string(e.Path)
		if s.hideOrigin {
			name = e.Path.InOrigin()
		}
		if !s.has("-C") {
			kind, replicas, size := "-", strconv.Itoa(e.Replicas), strconv.FormatInt(e.Size, 10)
			if e.Kind == storage.Folder {
				kind, replicas = "d", "-"
			}
			if s.has("-h") {
				size = humanize.IBytes(uint64(e.Size))
			}
			lines = fmt.Appendf(lines, "%s%s %3s %-*s %-*s %10s %s ", kind, e.Mode.Perm().String()[1:], replicas,
				ownerWidth, cmp.Or(e.Owner, "-"), groupWidth, cmp.Or(e.Group, "-"), size, e.Modified.Local().Format("2006-01-02 15:04"))
		}
		lines = append(append(lines, name...), '\n')
	}
	out := stdout.Open()
	_, err := out.Write(lines)
	return cmp.Or(err, out.Close())
}
