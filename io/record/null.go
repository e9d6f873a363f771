package record

import (
	"slices"
	"strings"
)

var nulls = []string{"", "-", "null", "none", "na", "n/a", "#n/a", "nat", "nan", `\n`}

// IsNull reports whether a value is one that exports write where they have none. It then says nothing of its column.
func IsNull(value string) bool {
	return slices.Contains(nulls, strings.ToLower(strings.TrimSpace(value)))
}
