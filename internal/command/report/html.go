package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"

	"github.com/dustin/go-humanize"
)

//go:embed page.html
var pageSource string

// The area of a plot, within the viewBox of page.html.
const plotWidth, plotHeight = 800, 220

// A plot is what page.html draws as SVG.
type plot struct {
	Title, XName   string
	XTicks, YTicks []tick
	Columns        []column
	// Line holds the points of a polyline.
	Line string
}

type tick struct {
	At    float64
	Label string
}

type column struct {
	bar
	X, Y, Width, Height float64
}

func (s summary) writeHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"comma":   humanize.Comma,
		"percent": func(part, whole int64) string { return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1))) },
		"ranks":   rankPlot,
		"columns": columnPlot,
		"series":  func(title string, bars []bar) series { return series{title, bars} },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, s)
}

func round(x float64) float64 { return math.Round(x*10) / 10 }

func shortNumber(x float64) string {
	if x < 10_000 {
		return humanize.Comma(int64(x))
	}
	value, prefix := humanize.ComputeSI(x)
	return humanize.FtoaWithDigits(value, 1) + prefix
}

func columnPlot(s series, xName string) plot {
	p := plot{Title: s.Title, XName: xName}
	// Steps of 1, 2 or 5 times a power of ten give at most five lines.
	highest := float64(s.highest())
	step := math.Pow(10, math.Floor(math.Log10(max(highest/5, 1))))
	for _, factor := range []float64{2, 2.5, 2} {
		if highest/step > 5 {
			step *= factor
		}
	}
	top := math.Ceil(highest/step) * step
	for y := 0.0; y <= top; y += step {
		p.YTicks = append(p.YTicks, tick{round(plotHeight * (1 - y/top)), shortNumber(y)})
	}
	const letterWidth, labelGap, filled = 7.5, 8, 0.8
	slot := plotWidth / float64(len(s.Bars))
	every := int(math.Ceil((letterWidth*float64(len(s.Bars[len(s.Bars)-1].Label)) + labelGap) / slot))
	for i, b := range s.Bars {
		height := plotHeight * float64(b.Count) / top
		width := min(slot*filled, plotWidth/10)
		middle := slot * (float64(i) + 0.5)
		p.Columns = append(p.Columns, column{b, round(middle - width/2), round(plotHeight - height), round(width), round(height)})
		if i%every == 0 {
			p.XTicks = append(p.XTicks, tick{round(middle), b.Label})
		}
	}
	return p
}

func rankPlot(ranks []rank) plot {
	p := plot{Title: "Count by rank", XName: "rank; both scales are logarithmic"}
	decades := func(n int64) float64 { return max(math.Ceil(math.Log10(float64(n))), 1) }
	across, up := decades(ranks[len(ranks)-1].place), decades(ranks[0].count)
	for d := 0.0; d <= across; d++ {
		p.XTicks = append(p.XTicks, tick{round(plotWidth * d / across), shortNumber(math.Pow(10, d))})
	}
	for d := 0.0; d <= up; d++ {
		p.YTicks = append(p.YTicks, tick{round(plotHeight * (1 - d/up)), shortNumber(math.Pow(10, d))})
	}
	previous := ""
	for _, r := range ranks {
		point := fmt.Sprintf("%.0f,%.0f ", plotWidth*math.Log10(float64(r.place))/across, plotHeight*(1-math.Log10(float64(r.count))/up))
		if point != previous {
			p.Line += point
		}
		previous = point
	}
	return p
}
