//go:build integration

package pipelines_test

import (
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv/clusters"
	"github.com/beamtally/beamtally/internal/dev/testenv/storagetest"
	"github.com/beamtally/beamtally/io/storage"
)

func TestSeaweedFS(t *testing.T) {
	clusters.Start(t, "s3")
	storagetest.Run(t, storage.Config{}, "s3://bucket/suite")
	t.Run("EachOperationFails", func(t *testing.T) { failEachOperation(newScene(t, "s3a://bucket/scene")) })
	t.Run("RivalAtEachOperation", func(t *testing.T) { rivalAtEachOperation(newScene(t, "s3://bucket/rivals")) })
}
