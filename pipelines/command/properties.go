package command

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/beamtally/beamtally/internal/hadoop/hadoopconf"
	"github.com/beamtally/beamtally/io/codec"
	"github.com/beamtally/beamtally/io/partfile"
)

// A property is a setting of Hadoop's that can change a result. All others are
// accepted and have no effect.
type property struct {
	// names holds the current name and then any old one, with a space between.
	names string
	// flag, if given on the command line, wins.
	flag  string
	apply func(value string) error
}

const (
	inputFormat  = "mapreduce.input.fileinputformat."
	outputFormat = "mapreduce.output.fileoutputformat."
)

func (i *invocation) properties() []property {
	in, out := &i.Files.Input, &i.Files.Output
	compressed := false
	return []property{
		{"mapreduce.job.reduces mapred.reduce.tasks", "reducers", number(func(n int64) error {
			out.Parts = int(n)
			if n < 1 {
				return errors.New("a job needs at least one reducer; unsorted part-m files are not supported")
			}
			return nil
		})},
		{outputFormat + "compress mapred.output.compress", "compress", func(value string) error {
			// A cluster's habit of compressing parts is not meant for a terminal.
			compressed = isTrue(value) && out.Dir != partfile.Stdout
			if compressed {
				out.Compress = codec.Deflate
			}
			return nil
		}},
		{outputFormat + "compress.codec mapred.output.compression.codec", "compress", func(class string) error {
			if !compressed {
				return nil
			}
			out.Compress = codecClasses[strings.TrimPrefix(strings.TrimSpace(class), codecPackage)]
			if out.Compress == codec.None {
				return errors.New("this codec is not supported")
			}
			return nil
		}},
		{"mapreduce.output.textoutputformat.separator mapred.textoutputformat.separator", "", text(&out.Separator)},
		{"mapreduce.output.basename", "part-prefix", func(name string) error { return text(&out.Prefix)(name + "-r") }},
		{"mapreduce.fileoutputcommitter.marksuccessfuljobs", "", func(value string) error {
			out.OmitSuccess = strings.EqualFold(strings.TrimSpace(value), "false")
			return nil
		}},
		{inputFormat + "input.dir.recursive mapred.input.dir.recursive", "recursive", boolean(&in.Recursive)},
		{inputFormat + "input.dir.nonrecursive.ignore.subdirs", "", boolean(&in.IgnoreSubfolders)},
		{"textinputformat.record.delimiter", "", text(&in.RecordDelimiter)},
		{"mapreduce.input.linerecordreader.line.maxlength mapred.linerecordreader.maxlength", "", number(func(n int64) error {
			if n < math.MaxInt32 {
				return errors.New("lines are never skipped; --max-line makes a long one an error")
			}
			return nil
		})},
		{inputFormat + "split.maxsize mapred.max.split.size", "", number(func(n int64) error {
			in.SplitSize = max(n, 0)
			return nil
		})},
		{"mapreduce.input.pathFilter.class mapred.input.pathFilter.class", "", only("")},
		{"mapreduce.job.inputformat.class mapreduce.inputformat.class", "", only(mapreducePackage + "input.TextInputFormat")},
		{"mapreduce.job.outputformat.class mapreduce.outputformat.class", "", only(mapreducePackage + "output.TextOutputFormat")},
		{"mapreduce.job.partitioner.class mapreduce.partitioner.class", "", only(mapreducePackage + "partition.HashPartitioner")},
		{"mapreduce.job.output.key.comparator.class mapred.output.key.comparator.class", "", only("")},
		{"mapreduce.job.output.group.comparator.class mapred.output.value.groupfn.class", "", only("")},
		{"mapreduce.job.combiner.group.comparator.class", "", only("")},
		{"mapreduce.job.map.output.collector.class", "", only("org.apache.hadoop.mapred.MapTask$MapOutputBuffer")},
	}
}

const (
	codecPackage     = "org.apache.hadoop.io.compress."
	mapreducePackage = "org.apache.hadoop.mapreduce.lib."
)

var codecClasses = map[string]codec.Codec{
	"GzipCodec": codec.Gzip, "BZip2Codec": codec.Bzip2, "DefaultCodec": codec.Deflate, "DeflateCodec": codec.Deflate,
	"ZStandardCodec": codec.Zstd, "SnappyCodec": codec.Snappy, "Lz4Codec": codec.LZ4,
}

func (i *invocation) applyProperties(conf *hadoopconf.Conf) error {
	for _, p := range i.properties() {
		names := strings.Fields(p.names)
		value, err := conf.Get(names...)
		if err != nil {
			return err
		}
		if value == "" || i.flags.Given(p.flag) {
			continue
		}
		if err := p.apply(value); err != nil {
			return fmt.Errorf("%s cannot be %q: %w", strings.Join(names, " or "), value, err)
		}
	}
	return nil
}

func isTrue(value string) bool { return strings.EqualFold(strings.TrimSpace(value), "true") }

func boolean(target *bool) func(string) error {
	return func(value string) error {
		*target = isTrue(value)
		return nil
	}
}

func text(target *string) func(string) error {
	return func(value string) error {
		*target = value
		return nil
	}
}

// number reads decimal or 0x hexadecimal. A leading zero does not mean octal.
func number(use func(int64) error) func(string) error {
	return func(value string) error {
		value, base := strings.ToLower(strings.TrimSpace(value)), 10
		if strings.HasPrefix(value, "0x") {
			value, base = value[len("0x"):], 16
		}
		n, err := strconv.ParseInt(value, base, 64)
		if err != nil {
			return errors.New("it is not a number")
		}
		return use(n)
	}
}

// only refuses every Java class but the one whose behaviour is built in.
func only(class string) func(string) error {
	return func(value string) error {
		if strings.TrimSpace(value) != class {
			return errors.New("that would change the result, and Java classes cannot be loaded")
		}
		return nil
	}
}
