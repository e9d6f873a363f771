package fakegcs

import (
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// withMove adds objects.move, which the server lacks.
func withMove(server *fakestorage.Server) http.Handler {
	var moving sync.Mutex
	moves := http.NewServeMux()
	moves.HandleFunc("POST /storage/v1/b/{bucket}/o/{from}/moveTo/o/{to}", func(w http.ResponseWriter, r *http.Request) {
		moving.Lock()
		defer moving.Unlock()
		object, err := server.GetObject(r.PathValue("bucket"), r.PathValue("from"))
		switch wanted := r.URL.Query().Get("ifSourceGenerationMatch"); {
		case err != nil:
			http.Error(w, "no such object", http.StatusNotFound)
		case wanted != "" && wanted != strconv.FormatInt(object.Generation, 10):
			http.Error(w, "another generation", http.StatusPreconditionFailed)
		default:
			object.Name, object.Generation = r.PathValue("to"), 0
			server.CreateObject(object)
			_ = server.Backend().DeleteObject(object.BucketName, r.PathValue("from")) // a delete beside this may have won
			_, _ = w.Write([]byte("{}"))
		}
	})
	others := server.HTTPHandler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if IsMove(r) {
			moves.ServeHTTP(w, r)
		} else {
			others.ServeHTTP(w, r)
		}
	})
}

// IsMove reports whether a call is objects.move.
func IsMove(r *http.Request) bool { return strings.Contains(r.URL.EscapedPath(), "/moveTo/o/") }
