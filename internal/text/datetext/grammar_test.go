package datetext

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// spellDate writes a day by one of the grammar's dates that needs no other line to settle it.
func spellDate(t *rapid.T, when time.Time) string {
	months := rapid.SampledFrom([]string{
		"Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
		"janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
		"enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
		"janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
		"gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
		"januari februari maart april mei juni juli augustus september oktober november december",
	}).Draw(t, "language")
	layout := rapid.SampledFrom([]string{
		"2006-01-02", "2006/1/2", "2006.01.02", "2006年1月2日", "2006년 1월 2일", "2006-Jan-02", "02/Jan/2006", "January 2, 2006",
		"Mon, 2 Jan 2006", "2. # 2006", "2 # 2006", "2 de # de 2006", "2006-\u200e01-\u200e02",
	}).Draw(t, "date")
	return strings.Replace(when.Format(layout), "#", strings.Fields(months)[when.Month()-1], 1)
}

func spellClock(t *rapid.T, when time.Time) string {
	seconds := rapid.SampledFrom([]string{"", ":07", ":07.123", ":07,5", ":07:123", ":07.123456789"}).Draw(t, "seconds")
	halves := rapid.SampledFrom([][2]string{{}, {"%s AM", "%s PM"}, {"%s a. m.", "%s p. m."}, {"%sam", "%spm"}, {"午前%s", "午後%s"}, {"오전 %s", "오후 %s"}}).Draw(t, "half")
	if halves[0] == "" {
		return when.Format("15:04") + seconds
	}
	return fmt.Sprintf(halves[when.Hour()/12], when.Format("3:04")+seconds)
}

func TestAnyCombinationOfTheGrammarsParts(t *testing.T) {
	offsets := map[string]int{
		" UTC": 0, " Z": 0, " +05:30": 330, " -0800": -480, " CEST": 120, " MESZ": 120, " GMT+2": 120, " UTC-03:00": -180,
		" Asia/Tokyo": 540, " (JST)": 540, " [+01:00]": 60, " (UTC+09:00)": 540, " EST -0500": -300,
	}
	property := func(t *rapid.T) {
		when := time.Unix(60*rapid.Int64Range(17_000_000, 34_000_000).Draw(t, "minute"), 0).UTC()
		zone := rapid.SampledFrom(slices.Sorted(maps.Keys(offsets))).Draw(t, "zone")
		around := rapid.SampledFrom([]string{"%s", "%s started", "[%s] copy of 1999-01-01", "INFO %s: v2020.1.1", "\x1b[32m%s\x1b[0m up"}).Draw(t, "line")
		line := fmt.Sprintf(around, spellDate(t, when)+" "+spellClock(t, when)+zone)
		stamp := (&Finder{Clock: true}).Find([]byte(line), len(line))
		want := when.Add(-time.Duration(offsets[zone]) * time.Minute)
		if got, ok := stamp.Instant(time.FixedZone("", 7*60)); !ok || !got.Equal(want) || stamp.IsUnclear() {
			t.Fatalf("%q is %v, want %v", line, got.UTC(), want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			property(t)
		}
	})
}
