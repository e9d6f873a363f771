//go:build integration

package cmdtest

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // the commands' default
	"github.com/colinmarc/hdfs/v2"

	"github.com/beamtally/beamtally/internal/dev/testenv"
	"github.com/beamtally/beamtally/internal/dev/testenv/scripts"
	"github.com/beamtally/beamtally/internal/dev/testenv/storagetest"
	_ "github.com/beamtally/beamtally/io/hdfsio"
	"github.com/beamtally/beamtally/io/storage"
)

const smallBlocks = "-Ddfs.blocksize=1m"

func storageSuite(t *testing.T, root string) {
	config, err := storage.FromEnvironment()
	testenv.Must(t, err)
	config.Hadoop["dfs.blocksize"] = "1m"
	path, err := config.Resolve(root)
	testenv.Must(t, err)
	storagetest.Run(t, config, path)
}

func TestHDFS(t *testing.T) {
	c := startCluster(t, "hdfs")
	input := distinctLines(t, 1, 100<<20)
	want, _ := onLocalDisk(t, "dedup", input)
	sh(t, `dfs -Ddfs.blocksize=8m -put "$1" /in`, input)

	t.Run("Storage", func(t *testing.T) { storageSuite(t, "/suite") })
	t.Run("Scripts", func(t *testing.T) { scripts.Run(t, "anywhere", "hdfs://"+c.address(8020)+"/scripts") })
	t.Run("ManyBlocks", func(t *testing.T) {
		testenv.Run(t, "dedup", smallBlocks, "-Dmapred.max.split.size=5000001", "--memory=64MiB", "/in", "relative")
		wantSame(t, "result", checksum(t, "/user/*/relative"), want)
		testenv.Fails(t, exec.Command("dedup", "logs"), "does not exist at hdfs://"+c.address(8020)+"/user/", "-fs local")
	})
	t.Run("User", func(t *testing.T) {
		t.Setenv("HADOOP_USER_NAME", "guest")
		testenv.Fails(t, exec.Command("dedup", "/in", "/forbidden"), "permission denied", "guest")
	})
	t.Run("NoRoomForABlock", func(t *testing.T) {
		testenv.Fails(t, exec.Command("dfs", "-Ddfs.blocksize=100t", "-put", input, "/full"), "DataNodes may be full", "iB free")
	})
	t.Run("Trash", func(t *testing.T) {
		listing := sh(t, `for name in kept kept gone; do echo x | dfs -put - /$name; dfs -rm $([ $name = kept ] || echo -skipTrash) /$name; done >&2
			dfs -ls -C .Trash/Current | grep -E 'kept|gone' | sed 's|.*/||; s/[0-9]\+/N/'`)
		wantSame(t, "trash", listing, "kept\nkeptN\n")
	})
	t.Run("TrashNeedsTheRightToRemove", func(t *testing.T) {
		sh(t, `echo x | dfs -put - /shared/box/theirs/file; dfs -mkdir -p /user/guest; "$1" fs -chown guest /shared /shared/box /user/guest`, clusterScript)
		t.Setenv("HADOOP_USER_NAME", "guest")
		testenv.Fails(t, exec.Command("dfs", "-rm", "-r", "/shared/box"), "/shared/box/theirs", "permission denied")
	})
	t.Run("OtherNameOfTheNameNode", func(t *testing.T) {
		alias := "hdfs://" + strings.Replace(c.address(8020), "127.0.0.1", "localhost", 1)
		sh(t, `echo x | dfs -put - /alias/part-00000`)
		testenv.Fails(t, exec.Command("dfs", "-mv", "/alias", alias+"/alias"), "into itself")
		testenv.Fails(t, exec.Command("dfs", "-mv", "-f", "/alias/part-00000", alias+"/alias"), "into itself")
		testenv.Fails(t, exec.Command("dedup", "--overwrite", "/alias", "--output="+alias+"/alias"), "holds the input")
	})
	t.Run("HadoopSeesOnlyParts", func(t *testing.T) {
		for _, dir := range []string{"/seen", "file://" + t.TempDir() + "/seen"} {
			got := sh(t, `echo a | wordcount --output="$2"; "$1" fs -cat "$2/*"; "$1" fs -getmerge "$2" "$3"; cat "$3"`, clusterScript, dir, t.TempDir()+"/all")
			wantSame(t, dir, got, "a\t1\na\t1\n")
		}
	})
	t.Run("OpenFile", func(t *testing.T) { openFile(t, c) })
	t.Run("SeekBackIntoTheFirstBlock", func(t *testing.T) { seekBack(t, input) })
	t.Run("Textio", textioPipeline)
	t.Run("ErasureCoding", func(t *testing.T) {
		sh(t, `dfs -mkdir /ec; ec="$1 java org.apache.hadoop.hdfs.tools.ECAdmin"
			$ec -enablePolicy -policy XOR-2-1-1024k; $ec -setPolicy -path /ec -policy XOR-2-1-1024k; "$1" fs -put "$2" /ec/file`,
			clusterScript, distinctLines(t, 1, 3<<20))
		testenv.Fails(t, exec.Command("dedup", "/ec"), "erasure coding")
		testenv.Fails(t, exec.Command("dedup", "/in", "/ec/new/out"), "erasure coding")
		testenv.Fails(t, exec.Command("dfs", "-put", input, "/ec/put"), "erasure coding")
	})
	t.Run("HadoopReadsOurCodecs", func(t *testing.T) { hadoopReadsCodecs(t, c) })
	t.Run("SamePartsAsHadoop", func(t *testing.T) { samePartsAsHadoop(t, c) })
	t.Run("SlowWriter", slowWriter)
	t.Run("HungDataNode", func(t *testing.T) {
		c.do(t, "signal", "STOP", "datanode1")
		defer c.do(t, "signal", "CONT", "datanode1")
		testenv.Run(t, "dedup", "-Ddfs.client.socket-timeout=3000", "/in", "/hung")
		wantSame(t, "result", sh(t, `dfs -Ddfs.client.socket-timeout=3000 -cat '/hung/*' | cksum`), want[strings.Index(want, "00000\n")+6:])
	})
	t.Run("KilledDataNode", func(t *testing.T) {
		job := startDedup(t, "--memory=64MiB", "/in", "/killed")
		job.awaitFile(t, "/killed/_temporary/*/scratch/run-*")
		c.do(t, "stop", "datanode2")
		job.succeeds(t)
		wantSame(t, "result", checksum(t, "/killed"), want)
		wantSame(t, "replicas", sh(t, `dfs -ls /killed/part-r-00000 | awk '{print $2}'`), "3\n")
		sh(t, `cat "$1" | dfs -Ddfs.blocksize=1m -put - /piped; dfs -cat /piped | cmp - "$1"`, input)
	})
	t.Run("HungNameNode", func(t *testing.T) {
		c.do(t, "signal", "STOP", "namenode")
		testenv.Fails(t, exec.Command("dedup", "-Dipc.client.rpc-timeout.ms=1000", "/in"), "NameNode "+c.address(8020))
	})
}

func connect(t *testing.T, name string) (storage.FileSystem, storage.Path) {
	config, err := storage.FromEnvironment()
	testenv.Must(t, err)
	config.Hadoop["dfs.client.socket-timeout"] = "2000"
	path, err := config.Resolve(name)
	testenv.Must(t, err)
	files, err := config.FileSystem(path)
	testenv.Must(t, err)
	return files, path
}

// With one of the client's readers, the second range would have wrong bytes.
func seekBack(t *testing.T, input string) {
	content, err := os.ReadFile(input)
	testenv.Must(t, err)
	files, path := connect(t, "/in")
	for _, offset := range []int64{8 << 20, 5000} {
		r, err := files.Open(t.Context(), storage.Info{Path: path}, offset, 100)
		testenv.Must(t, err)
		got, err := io.ReadAll(r)
		if _ = r.Close(); err != nil || !bytes.Equal(got, content[offset:offset+100]) {
			t.Errorf("at %d: got %q, %v", offset, got, err)
		}
	}
}

// The NameNode's length of such a file lags behind, here by more than a block.
func openFile(t *testing.T, c cluster) {
	client, err := hdfs.New(c.address(8020))
	testenv.Must(t, err)
	defer client.Close()
	f, err := client.CreateFile("/open", 3, 1<<20, 0o644)
	testenv.Must(t, err)
	defer f.Close()
	for _, lines := range []int{1, 700_000} {
		_, err = f.Write(bytes.Repeat([]byte("a\n"), lines))
		testenv.Must(t, errors.Join(err, f.Sync()))
	}
	// Sync only sends the bytes.
	await(t, "the flushed lines", func() bool { return sh(t, `dfs -cat /open | wc -l`) == "700001\n" })
	counts, warning := testenv.Run(t, "wordcount", "-Dmapred.max.split.size=300000", "/open")
	if counts != "a\t700001\n" || !strings.Contains(warning, "/open is still open for writing") {
		t.Errorf("got %q and %q", counts, warning)
	}
	testenv.Fails(t, exec.Command("dfs", "-mv", "/open", "file://"+t.TempDir()), "copied but not removed")
}

// A merge can pause for longer than a DataNode may stay silent.
func slowWriter(t *testing.T) {
	files, path := connect(t, "/slow")
	fills := 0
	testenv.Must(t, files.Write(t.Context(), path, storage.WriteOptions{}, func(w io.Writer) error {
		fills++
		_, _ = w.Write(make([]byte, 1<<20))
		time.Sleep(5 * time.Second)
		_, err := w.Write(make([]byte, 1<<20))
		return err
	}))
	if fills != 1 {
		t.Errorf("the file was written %d times", fills)
	}
}

func textioPipeline(t *testing.T) {
	sh(t, `echo one | dfs -put - /textio/a.txt; echo other | dfs -put - /textio/b.log`)
	beam.Init()
	p, s := beam.NewPipelineWithRoot()
	textio.Write(s, "hdfs:///textio/new/copy", textio.Read(s, "hdfs:///textio/*.txt"))
	_, err := beam.Run(t.Context(), "direct", p)
	testenv.Must(t, err)
	wantSame(t, "copy", sh(t, `dfs -cat /textio/new/copy`), "one\n")
}

// Hadoop reads zstd only with its native library, which the jars lack.
func hadoopReadsCodecs(t *testing.T, c cluster) {
	input := distinctLines(t, 1, 3<<20)
	once, _ := testenv.Run(t, "dedup", "file://"+input)
	codecs := []string{"gz", "bz2", "deflate", "snappy", "lz4"}
	for _, codec := range codecs {
		testenv.Run(t, "dedup", "--compress="+codec, "file://"+input, "/codecs/"+codec)
		testenv.Run(t, "dedup", "--compress="+codec, "file:///dev/null", "/codecs/empty-"+codec)
	}
	if got, _ := c.do(t, "fs", "-text", "/codecs/*/part*"); got != strings.Repeat(once, len(codecs)) {
		t.Errorf("Hadoop read %d bytes that differ from the %d written", len(got), len(once)*len(codecs))
	}
}

func samePartsAsHadoop(t *testing.T, c cluster) {
	pieces := []string{"a", "b", "Word", " ", " ", "\t", "\f", "\v", "\n", "\n", "\r", "\r\n", "\x00", "\x01", "é", "中", "😀", "\ufeff", "\u00a0"}
	random, in := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for _, name := range []string{"one", "two", "three"} {
		var text []byte
		for range 100_000 {
			if text = append(text, pieces[random.IntN(len(pieces))]...); random.IntN(4) == 0 {
				text = append(text, byte(0x80+random.IntN(0x80)))
			}
		}
		testenv.WriteFile(t, filepath.Join(in, name), string(text))
	}
	counter := regexp.MustCompile(`\t\t(Map (in|out)put records|Reduce input groups|Reduce output records)=\d+`)
	for job, launcher := range map[string]string{"wordcount": "example", "dedup": "job"} {
		dir, args := t.TempDir(), []string{"-fs", "local", "-D", "mapreduce.job.reduces=5", in}
		_, theirs := c.do(t, append([]string{launcher, job}, append(args, dir+"/hadoop")...)...)
		_, ours := testenv.Run(t, job, append(args, "--hadoop-compat", "--counters", dir+"/ours")...)
		if got, want := unpacked(t, dir+"/ours"), unpacked(t, dir+"/hadoop"); len(want) != 6 || !maps.Equal(got, want) {
			t.Errorf("%s: the parts differ from Hadoop's", job)
		}
		counters := counter.FindAllString(theirs, -1)
		wantSame(t, job+" counters", strings.Join(counter.FindAllString(ours, -1), ""), strings.Join(counters[len(counters)-4:], ""))
	}
}

func TestNameNodeFailover(t *testing.T) {
	c := startCluster(t, "hdfs-ha")
	input := distinctLines(t, 1, 200<<20)
	want, _ := onLocalDisk(t, "dedup", input, "--reducers=4")
	sh(t, `dfs -put "$1" hdfs://one/in`, input)

	// While none is active, the client reports what the last NameNode said: here, that it is a standby.
	job := startDedup(t, "-D", "dfs.ha.namenodes.one=b,a", "--reducers=4", "--memory=64MiB", "/in", "/out")
	job.awaitFile(t, "/out/_temporary/*/scratch/run-*")
	c.do(t, "stop", "namenode-b")
	c.do(t, "java", "org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-Dipc.client.connect.max.retries=0", "-transitionToActive", "--forceactive", "a")
	job.succeeds(t)
	wantSame(t, "result", checksum(t, "/out"), want)
}

func TestKerberos(t *testing.T) {
	c := startCluster(t, "hdfs-kerberos")
	t.Setenv("KRB5_CONFIG", c.state+"/krb5.conf")
	t.Setenv("KRB5CCNAME", "FILE:"+c.state+"/absent")
	testenv.Fails(t, exec.Command("dfs", "-ls", "/"), "requires Kerberos", "kinit")
	testenv.Fails(t, exec.Command("env", "HADOOP_CONF_DIR=", "dfs", "-ls", "hdfs://"+c.address(8020)), "seems to require Kerberos")

	input := distinctLines(t, 1, 1<<20)
	want, _ := onLocalDisk(t, "wordcount", input)
	for name, value := range map[string]string{"KRB5CCNAME": "FILE:" + c.state + "/tickets", "KRB5_CLIENT_KTNAME": c.state + "/alice.keytab"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			sh(t, `dfs -put -f "$1" in; wordcount --overwrite in out`, input)
			wantSame(t, "result", checksum(t, "/user/alice/out"), want)
		})
	}
}
