package hdfsio_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	_ "github.com/beamtally/beamtally/io/hdfsio"
)

// After the import, Beam hands hdfs:// paths to this package, as textio does with
// each of its own. This one needs HADOOP_CONF_DIR to say where the NameNode is.
func Example() {
	ctx := context.Background()
	files, err := filesystem.New(ctx, "hdfs:///logs")
	if err == nil {
		defer files.Close()
		_, err = files.List(ctx, "hdfs:///logs")
	}
	fmt.Println(err)
	// Output: hdfs:///logs names no server or bucket, and fs.defaultFS gives none; write hdfs://NAME/path or set HADOOP_CONF_DIR
}
