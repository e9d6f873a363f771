package partfile_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // it needs no servers

	"github.com/beamtally/beamtally/io/partfile"
	"github.com/beamtally/beamtally/transforms/words"
)

func init() { register.Function3x0(keepLong) }

func keepLong(word string, count int64, emit func(string, int64)) {
	if len(word) > 4 {
		emit(word, count)
	}
}

// A transform of one's own, between the count and the file.
func Example() {
	ctx := context.Background()
	out, err := partfile.Claim(ctx, partfile.Params{Dir: partfile.Stdout, Format: partfile.CSV, KeyName: "word"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer out.Close(ctx)

	p, s := beam.NewPipelineWithRoot()
	counts := words.Count(s, beam.Create(s, "Spark Hadoop", "Big Data", "HADOOP"), words.Params{IgnoreCase: true})
	partfile.Write(s, beam.ParDo(s, keepLong, counts), out)

	if _, err = beam.Run(ctx, "direct", p); err == nil {
		_, err = out.Confirm(ctx)
	}
	fmt.Println("error:", err)
	// Output:
	// word,count
	// hadoop,2
	// spark,1
	// error: <nil>
}
