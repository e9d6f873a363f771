package fakegcs

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"google.golang.org/api/storage/v1"
)

// Tree gives a folder so many folders, each with so many objects of one content, which can be listed and
// read. The server itself searches all its objects for each call, and would be most of a measurement.
func Tree(root string, folders, objects int, content string) Habit {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var listing storage.Objects
			switch prefix := r.URL.Query().Get("prefix"); {
			case prefix == root+"/":
				for i := range folders {
					listing.Prefixes = append(listing.Prefixes, fmt.Sprintf("%s%06d/", prefix, i))
				}
			case strings.HasPrefix(prefix, root+"/"):
				for i := range objects {
					listing.Items = append(listing.Items, &storage.Object{Name: fmt.Sprintf("%s%06d", prefix, i), Size: uint64(len(content)), Generation: 1})
				}
			case strings.HasPrefix(r.URL.Path, "/"+Bucket+"/"+root+"/"):
				_, _ = io.WriteString(w, content)
				return
			default:
				next.ServeHTTP(w, r)
				return
			}
			_ = json.NewEncoder(w).Encode(listing)
		})
	}
}
