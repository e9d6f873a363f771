package storage_test

import (
	"fmt"

	"github.com/beamtally/beamtally/io/storage"
)

func ExampleConfig_Resolve() {
	config := storage.Config{User: "ana", Hadoop: map[string]string{"fs.defaultFS": "hdfs://namenode"}}
	for _, name := range []string{"logs", "/data/../out", "file:///tmp/in"} {
		fmt.Println(config.Resolve(name))
	}
	// Output:
	// hdfs://namenode:8020/user/ana/logs <nil>
	// hdfs://namenode:8020/out <nil>
	// /tmp/in <nil>
}
