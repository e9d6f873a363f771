package fakegcs

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Latency makes each call take so long. most, if set, gets the largest number that were under way at once.
func Latency(wait time.Duration, most *atomic.Int64) Habit {
	var now atomic.Int64
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if n := now.Add(1); most != nil && n > most.Load() {
				most.Store(n)
			}
			time.Sleep(wait)
			now.Add(-1)
			next.ServeHTTP(w, r)
		})
	}
}

// Faults answers one in so many calls with 429 or 503, or drops its connection before or after the work.
func Faults(oneIn int64) Habit {
	var calls atomic.Int64
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch n := calls.Add(1); {
			case n%oneIn != 0:
				next.ServeHTTP(w, r)
			case n/oneIn%4 == 0:
				http.Error(w, "slow down", http.StatusTooManyRequests)
			case n/oneIn%4 == 1:
				http.Error(w, "not now", http.StatusServiceUnavailable)
			case n/oneIn%4 == 2:
				next.ServeHTTP(httptest.NewRecorder(), r)
				fallthrough
			default:
				panic(http.ErrAbortHandler)
			}
		})
	}
}

// Public serves a download from a cache, as for a public object, unless that was stored with no-cache.
func Public(next http.Handler) http.Handler {
	var cache sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || !strings.HasPrefix(r.URL.Path, "/"+Bucket+"/") || r.Header.Get("Range") != "" {
			next.ServeHTTP(w, r)
			return
		}
		cached, ok := cache.Load(r.URL.String())
		if !ok {
			cached = httptest.NewRecorder()
			next.ServeHTTP(cached.(*httptest.ResponseRecorder), r)
		}
		answer := cached.(*httptest.ResponseRecorder)
		if answer.Code == http.StatusOK && !strings.Contains(answer.Header().Get("Cache-Control"), "no-cache") {
			cache.Store(r.URL.String(), answer)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	})
}

// RightsOnlyIn refuses calls about anything outside a folder.
func RightsOnlyIn(folder string) Habit {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			query := r.URL.Query()
			if !strings.Contains(r.URL.Path+"/"+query.Get("prefix")+query.Get("name"), "/"+folder+"/") || strings.HasSuffix(r.URL.Path, "/"+folder) {
				http.Error(w, "forbidden", http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

// Retention lets no object be deleted or moved.
func Retention(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete || IsMove(r) {
			http.Error(w, "retentionPolicyNotMet", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Seen shows each call to a test.
func Seen(see func(*http.Request)) Habit {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			see(r)
			next.ServeHTTP(w, r)
		})
	}
}
