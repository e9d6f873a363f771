package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/beamtally/beamtally/internal/dev/testenv/fakegcs"
)

// A remote is a file system beyond this process: a script that points the commands to
// it, and a folder there. Scripts find that folder in $dir.
type remote struct{ setUp, dir string }

// steps uploads the input, times one script, and then runs another, if there is one.
func (r remote) steps(timedScript, after string) func(string) (cost, string, error) {
	const upload = `dfs -mkdir -p $dir; dfs -ls $dir/in >/dev/null 2>&1 || dfs -put "$1" $dir/in; dfs -rm -r -f -skipTrash $dir/out`
	setUp := r.setUp + "; dir=" + r.dir + "; "
	return func(input string) (took cost, out string, err error) {
		if _, _, err = inShell(setUp + upload)(input); err == nil {
			took, out, err = inShell(setUp + timedScript)(input)
		}
		if err == nil && after != "" {
			_, out, err = inShell(setUp + after)(input)
		}
		return took, out, err
	}
}

func (r remote) countWords(flags string) func(string) (cost, string, error) {
	return r.steps(`exec wordcount `+flags+` $dir/in $dir/out`, `dfs -getmerge $dir/out "$2"`)
}

const (
	putFile = `-put "$1" $dir/out`
	getFile = `-get $dir/in "$2"`
)

// clusterRows need `make hdfs`, and the last also `make flink`.
func clusterRows() []row {
	hdfs := remote{`eval "$(internal/cluster/cluster env)"`, "/bench"}
	hadoop := func(name, args string) []peer {
		return []peer{{name, func(input string) (cost, error) {
			took, _, err := hdfs.steps("internal/cluster/cluster "+args, "")(input)
			return took, err
		}}}
	}
	return []row{
		{name: "hdfs/words, HDFS to HDFS", input: prose12, reference: plainWords, ours: hdfs.countWords(""),
			peers: hadoop("Hadoop", `example wordcount -D mapreduce.local.map.tasks.maximum=2 $dir/in $dir/out`)},
		{name: "hdfs/dfs -put", input: prose12, ours: hdfs.steps("exec dfs "+putFile, ""), peers: hadoop("hadoop fs", "fs "+putFile)},
		{name: "hdfs/dfs -get", input: prose12, ours: hdfs.steps("exec dfs "+getFile, ""), peers: hadoop("hadoop fs", "fs "+getFile)},
		{name: "flink/words, HDFS to HDFS", input: prose12, reference: plainWords, ours: hdfs.countWords(`$FLINK_FLAGS`)},
	}
}

// gcsRows show what the client costs, against a stand-in for Cloud Storage. A large
// upload would time only the stand-in, which hashes all it has after each chunk.
func gcsRows() []row {
	const setUp = `export STORAGE_EMULATOR_HOST=$BENCH_GCS GCE_METADATA_HOST=${BENCH_GCS#*//} SSL_CERT_FILE=${2%/*}/` + certificateFile
	gcs := remote{setUp, "gs://" + fakegcs.Bucket + "/bench"}
	return []row{
		{name: "gcs/words, bucket to bucket", input: prose12, reference: plainWords, ours: withGCS("", gcs.countWords(""))},
		{name: "gcs/dfs -get", input: prose12, ours: withGCS("", gcs.steps("exec dfs "+getFile, ""))},
		{name: "gcs/dedup in 64 MiB, with scratch in the bucket", input: distinct, reference: plainDedup,
			ours: withGCS("", inShell(setUp+`; exec dedup --memory=64MiB --scratch=gs://`+fakegcs.Bucket+`/ "$1" "$2"`))},
		{name: "gcs/10,000 objects in 1,000 folders, at 50 ms a call", input: smallFile,
			reference: plainWords.of(derived("tiny-objects.txt", smallFile, `seq 10000 | sed 's/.*/a few words/' >"$1"`)),
			ours:      withGCS("slow", inShell(setUp+`; exec wordcount --recursive gs://`+fakegcs.Bucket+`/tiny "$2"`))},
	}
}

// withGCS gives run a server in another process, since the peak memory of this one
// would count as that of its children.
func withGCS(habit string, run func(string) (cost, string, error)) func(string) (cost, string, error) {
	return func(input string) (cost, string, error) {
		server := exec.Command(os.Args[0], "-serve-gcs", habit)
		stop, inErr := server.StdinPipe()
		printed, outErr := server.StdoutPipe()
		if err := cmp.Or(inErr, outErr); err != nil {
			return cost{}, "", err
		}
		if err := server.Start(); err != nil {
			return cost{}, "", err
		}
		defer func() { _, _ = stop.Close(), server.Wait() }()
		var address string
		if _, err := fmt.Fscan(printed, &address); err != nil {
			return cost{}, "", fmt.Errorf("starting the stand-in for Cloud Storage: %w", err)
		}
		if err := os.Setenv("BENCH_GCS", address); err != nil {
			return cost{}, "", err
		}
		return run(input)
	}
}

const certificateFile = "gcs.pem"

// serveGCS prints the address of a server, which runs until standard input ends.
func serveGCS() error {
	var habits []fakegcs.Habit
	if flag.Arg(0) == "slow" {
		habits = append(habits, fakegcs.Tree("tiny", 1000, 10, "a few words\n"), fakegcs.Latency(50*time.Millisecond, nil))
	}
	_, address, stop, err := fakegcs.Serve(filepath.Join(cache, certificateFile), habits...)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Println(address)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
