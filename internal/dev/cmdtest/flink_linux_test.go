//go:build integration

package cmdtest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/clusters"
	"github.com/beamtally/beamtally/internal/dev/testenv/scripts"
)

func TestScriptsOnSeaweedFS(t *testing.T) {
	clusters.Start(t, "s3")
	scripts.Run(t, "anywhere", "s3://bucket/root")
}

func TestFlink(t *testing.T) {
	c := startCluster(t, "s3", "hdfs", "flink") // Flink's workers get the variables for S3
	t.Chdir(t.TempDir())                        // away from the source
	flink := strings.Fields(sh(t, `eval "$("$1" env)"; echo "$FLINK_FLAGS"`, clusterScript))
	onFlink := func(args ...string) []string { return append(args, flink...) }

	t.Run("SameBytesAsDirect", func(t *testing.T) {
		input := distinctLines(t, 1, 20<<20)
		sh(t, `printf 'caf\xe9 caf\xe8\n' >>"$1"; dfs -put "$1" /in`, input)
		for _, command := range []string{"wordcount --reducers=3", "dedup --field=4 --order=first-seen --count", "datecount --top=5"} {
			words := append(strings.Fields(command), "-Dmapred.max.split.size=2000000", "--overwrite")
			want, wantSummary := onLocalDisk(t, words[0], input, words[1:]...)
			_, summary := testenv.Run(t, words[0], onFlink(append(words[1:], "/in", "/out")...)...)
			wantSame(t, command, checksum(t, "/out"), want)
			wantSame(t, command, figures(summary), wantSummary)
		}
		wantSame(t, "TaskManagers that started workers", sh(t, `cat "$1"/workers/*/taskmanager | sort -u | wc -l`, c.state), "2\n")
		wantSame(t, "copies of the binary left by workers", sh(t, `find "$1/workers" -name staged`, c.state), "")
		await(t, "the workers to end", func() bool { return exec.Command("pgrep", "-f", "semi_persist_dir="+c.state).Run() != nil })
	})
	t.Run("EachWorkerMerges", func(t *testing.T) {
		testenv.Run(t, "dedup", onFlink("--reducers=2", "--job_name=dealt", "/in", "/dealt")...)
		if got := recordsByWorker(t, c, "dealt", "partFn"); !slices.Equal(got, []int{1, 1}) {
			t.Errorf("the workers merged %v parts", got)
		}
	})
	t.Run("Records", func(t *testing.T) {
		sh(t, `seq 30000 | awk 'BEGIN { print "id,note" } { printf "%d,\"%d lines\nof a note, which is \"\"long\"\" enough to be %d\"\n", $1, $1 % 9000, $1 % 9000 }' >notes.csv
			mkdir table; cp "$1"/duckdb.parquet table/a.parquet; cp "$1"/duckdb.parquet table/b.parquet
			seq 20000 | awk '{ printf "{\"text\":\""; for (i = 0; i < 40; i++) printf "w%d ", $1 * 2 + i; print "\"}" }' >texts.jsonl
			dfs -put notes.csv table texts.jsonl /`, filepath.Join(testenv.Root(), "io/record/parquet/testdata"))
		for _, command := range []string{
			"dedup notes.csv --field=note --reducers=2", "wordcount notes.csv --field=note --ngrams=2",
			"dedup table --field=name --order=first-seen", "dedup texts.jsonl --near --field=text --reducers=2",
		} {
			words := append(strings.Fields(command), "-Dmapred.max.split.size=1000000", "--overwrite")
			want, wantSummary := onLocalDisk(t, words[0], words[1], words[2:]...)
			_, summary := testenv.Run(t, words[0], onFlink(append(words[2:], "--output=/out", "/"+words[1])...)...)
			wantSame(t, command, checksum(t, "/out"), want)
			wantSame(t, command, figures(summary), wantSummary)
		}
	})
	t.Run("SeaweedFS", func(t *testing.T) {
		input := distinctLines(t, 3, 60<<20)
		testenv.Run(t, "dfs", "-put", input, "s3://bucket/in")
		want, wantSummary := onLocalDisk(t, "dedup", input, "--reducers=2")
		_, summary := testenv.Run(t, "dedup", onFlink("--reducers=2", "-Dmapred.max.split.size=20000000", "s3://bucket/in", "s3a://bucket/out")...)
		wantSame(t, "result", checksum(t, "s3://bucket/out"), want)
		wantSame(t, "summary", figures(summary), wantSummary)
	})
	t.Run("Messages", func(t *testing.T) {
		testenv.Fails(t, exec.Command("wordcount", "--runner=flink", "--endpoint="+c.address(8081), "/in", "/never"), "job server", "8099")
		testenv.Fails(t, exec.Command("datecount", onFlink("--date-format=%d.%m.%y", "/in", "/never")...), "datecount: no line has a date")
		// This name means another file to each process, as on another machine.
		testenv.WriteFile(t, "here", "word")
		testenv.Fails(t, exec.Command("wordcount", onFlink("file:///proc/self/cwd/here", "/never")...), "unable to see a local path", "hdfs://")
		testenv.Fails(t, exec.Command("dfs", "-ls", "/never"), "does not exist")
	})

	t.Run("TwoGigabytesIntoOnePart", func(t *testing.T) {
		// Input, scratch and output each take the 2 GB for every replica.
		const oneReplica = "-Ddfs.replication=1"
		want, wantSummary := upload(t, 2_000_000_000, "/large/in", oneReplica)
		defer testenv.Run(t, "dfs", "-rm", "-r", "-skipTrash", "/large")
		wantSame(t, "summary", startDedup(t, onFlink(oneReplica, "/large/in", "/large/out")...).succeeds(t), wantSummary)
		wantSame(t, "result", checksum(t, "/large/out"), want)
	})

	want, wantSummary := upload(t, 400_000_000, "/medium")
	const firstRun = "/_temporary/*/scratch/run-*"
	t.Run("Interrupt", func(t *testing.T) {
		job := startDedup(t, onFlink("/medium", "/interrupted")...)
		job.awaitFile(t, "/interrupted"+firstRun)
		testenv.Must(t, job.Process.Signal(os.Interrupt))
		if err := <-job.done; err == nil || job.ProcessState.ExitCode() != 1 || !strings.Contains(job.stderr.String(), "flink cancel") {
			t.Errorf("%v: %s", job.ProcessState, &job.stderr)
		}
		await(t, "the job to end", func() bool {
			return strings.Contains(sh(t, `curl -sf "http://$1/overview"`, c.address(8081)), `"jobs-running":0`)
		})
		testenv.Fails(t, exec.Command("dfs", "-ls", "/interrupted"), "does not exist")
	})
	t.Run("ServersDie", func(t *testing.T) {
		job := startDedup(t, onFlink("/medium", "/faults")...)
		job.awaitFile(t, "/faults"+firstRun)
		c.do(t, "stop", "taskmanager1", "datanode3")
		c.do(t, "restart", "taskmanager1")
		wantSame(t, "summary", job.succeeds(t), wantSummary)
		wantSame(t, "result", checksum(t, "/faults"), want)
		if log, _ := os.ReadFile(filepath.Join(c.state, "jobmanager.log")); !strings.Contains(string(log), "is no longer reachable") &&
			!strings.Contains(string(log), "Connection unexpectedly closed") {
			t.Error("Flink did not notice the loss")
		}
	})
}

// upload puts distinct lines on HDFS, and returns what dedup makes of them locally.
func upload(t *testing.T, size int, path string, flags ...string) (sum, summary string) {
	input := distinctLines(t, 2, size)
	defer func() { testenv.Must(t, os.Remove(input)) }()
	sum, summary = onLocalDisk(t, "dedup", input)
	testenv.Run(t, "dfs", append(flags, "-put", input, path)...)
	return sum, summary
}

// recordsByWorker asks Flink how many elements each worker got for the step that has a DoFn.
func recordsByWorker(t *testing.T, c cluster, jobName, doFn string) (records []int) {
	type named struct{ JID, ID, Name string }
	var answer struct {
		Jobs, Vertices []named
		Subtasks       []struct {
			Metrics struct {
				Read int `json:"read-records"`
			}
		}
	}
	ask := func(path string) {
		testenv.Must(t, json.Unmarshal([]byte(sh(t, `curl -sf --noproxy '*' "$1"`, "http://"+c.address(8081)+path)), &answer))
	}
	find := func(among []named, name string) named {
		at := slices.IndexFunc(among, func(n named) bool { return strings.Contains(n.Name, name) })
		if at < 0 {
			t.Fatalf("%s is not among %v", name, among)
		}
		return among[at]
	}
	ask("/jobs/overview")
	job := "/jobs/" + find(answer.Jobs, jobName).JID
	ask(job)
	ask(job + "/vertices/" + find(answer.Vertices, doFn).ID)
	for _, subtask := range answer.Subtasks {
		records = append(records, subtask.Metrics.Read)
	}
	return records
}
