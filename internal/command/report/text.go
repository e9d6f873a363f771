package report

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
)

// The columns of a chart in the terminal.
const terminalLabelWidth, terminalBarWidth = 24, 36

func (s summary) text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", s.Title, s.Source)
	for _, f := range s.Facts {
		fmt.Fprintf(&out, "  %-32s%14s\n", f.Name, f.Value)
	}
	if s.Caveat != "" {
		fmt.Fprintln(&out, s.Caveat)
	}
	s.ShortTimeline.writeText(&out)
	for _, group := range s.ShortGroups {
		group.writeText(&out)
	}
	series{s.TopTitle, s.Top}.writeText(&out)
	return out.String()
}

// A series is the bars of one chart.
type series struct {
	Title string
	Bars  []bar
}

func (s series) highest() (count int64) {
	for _, b := range s.Bars {
		count = max(count, b.Count)
	}
	return max(count, 1)
}

func (s series) writeText(out *strings.Builder) {
	if len(s.Bars) == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s\n", s.Title)
	width, highest := 0, s.highest()
	for _, b := range s.Bars {
		width = min(max(width, runewidth.StringWidth(b.Label)), terminalLabelWidth)
	}
	for _, b := range s.Bars {
		eighths := max(int(float64(b.Count)/float64(highest)*terminalBarWidth*8), int(min(b.Count, 1)))
		drawn := strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
		label := runewidth.FillRight(runewidth.Truncate(b.Label, width, "…"), width)
		line := fmt.Sprintf("  %s %*s %s", label, len(humanize.Comma(highest)), humanize.Comma(b.Count), drawn)
		fmt.Fprintln(out, strings.TrimRight(line, " "))
	}
}
