package record

import (
	"strings"

	"github.com/beamtally/beamtally/fault"
	"github.com/beamtally/beamtally/internal/text/pattern"
	"github.com/beamtally/beamtally/io/record/scan"
)

// A Condition is what a record must meet to be read.
type Condition struct {
	// Field is empty for the whole record.
	Field   string
	value   string
	pattern *pattern.Pattern
	negated bool
}

// ParseCondition reads FIELD=VALUE, FIELD!=VALUE, FIELD~REGEXP, FIELD!~REGEXP, ~REGEXP or
// !~REGEXP. A field that is missing counts as empty.
func ParseCondition(text string) (c Condition, err error) {
	at := strings.IndexAny(text, "=~")
	if at >= 0 {
		c.Field, c.negated = strings.CutSuffix(text[:at], "!")
		c.value = text[at+1:]
	}
	switch {
	case at < 0, c.Field == "" && text[at] == '=':
		return c, fault.Params("textfile.Params.Where %q must be like FIELD=VALUE, FIELD!=VALUE, FIELD~REGEXP, FIELD!~REGEXP or ~REGEXP", text)
	case text[at] == '~':
		if c.pattern, err = pattern.Compile(c.value); err != nil {
			return c, fault.Params("textfile.Params.Where %q: %w", text, err)
		}
	}
	return c, nil
}

// keep leaves those of the indexes at which the values meet the condition.
func (c *Condition) keep(indexes []int, text []byte, values []scan.Span) []int {
	var matcher *pattern.Matcher
	if c.pattern != nil {
		matcher = c.pattern.Matcher()
		defer matcher.Release()
	}
	kept := 0
	for _, i := range indexes {
		var matches bool
		if value := values[i].In(text); matcher != nil {
			matches = matcher.Match(value)
		} else {
			matches = string(value) == c.value
		}
		// No branch, since the outcome cannot be predicted.
		indexes[kept] = i
		kept += oneIf(matches != c.negated)
	}
	return indexes[:kept]
}

func (c *Condition) holds(value []byte) bool {
	return len(c.keep([]int{0}, value, []scan.Span{{End: uint32(len(value))}})) > 0
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
