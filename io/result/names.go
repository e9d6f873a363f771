package result

import (
	"fmt"
	"strings"

	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/storage"
)

// Success is the empty file that stands only beside a whole result.
const Success = "_SUCCESS"

// PartName returns the name of a part's file. The suffix is that of its codec, or .parquet.
func PartName(prefix string, part int, suffix string) string {
	return fmt.Sprintf("%s-%05d%s", prefix, part, suffix)
}

// PrefixOf returns the prefix of a name that [PartName] could have made, or "".
func PrefixOf(name string) string {
	name = strings.TrimSuffix(strings.TrimSuffix(name, codec.ForFile(name).Suffix()), ".parquet")
	dash := len(name) - len("-00000")
	if dash < 1 || name[dash] != '-' || strings.Trim(name[dash+1:], "0123456789") != "" {
		return ""
	}
	return name[:dash]
}

// IsPart reports whether entry is a file with the name of a part.
func IsPart(entry storage.Info) bool {
	return entry.Kind == storage.File && !entry.Path.IsHidden() && PrefixOf(entry.Path.Base()) != ""
}
