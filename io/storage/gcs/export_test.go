package gcs

import (
	"testing"
	"time"
)

// ShortenPatience makes calls to Cloud Storage give up quickly during a test.
func ShortenPatience(t *testing.T) {
	usual := patience
	patience = 300 * time.Millisecond
	t.Cleanup(func() { patience = usual })
}
