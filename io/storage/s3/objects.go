package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/beamtally/beamtally/io/storage/driver"
	"github.com/beamtally/beamtally/io/storage/internal/flat"
)

// bucket is a [flat.Store].
type bucket struct {
	client *s3.Client
	name   *string
}

// A version is an object's ETag and the second of its last change, since equal bytes have equal ETags.
func versionOf(etag *string, modified *time.Time) string {
	return fmt.Sprint(strings.Trim(aws.ToString(etag), `"`), "@", aws.ToTime(modified).Unix())
}

// etagOf returns nil for any version.
func etagOf(version string) *string {
	if etag, _, ok := strings.Cut(version, "@"); ok {
		return aws.String(`"` + etag + `"`)
	}
	return nil
}

func (b bucket) head(ctx context.Context, name, version string) (*s3.HeadObjectOutput, error) {
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: &name})
	if err == nil && version != "" && version != versionOf(head.ETag, head.LastModified) {
		err = fs.ErrNotExist
	}
	return head, translate(err, err)
}

func (b bucket) Head(ctx context.Context, name string) (flat.Object, error) {
	head, err := b.head(ctx, name, "")
	if err != nil {
		return flat.Object{}, err
	}
	return flat.Object{
		Name: name, Size: aws.ToInt64(head.ContentLength), Modified: aws.ToTime(head.LastModified), Version: versionOf(head.ETag, head.LastModified),
		Label: decodeLabel(head.Metadata[labelKey]),
	}, nil
}

func (b bucket) List(ctx context.Context, prefix, delimiter string, atOnce int, visit func(flat.Object) bool) error {
	input := &s3.ListObjectsV2Input{Bucket: b.name, Prefix: &prefix, MaxKeys: aws.Int32(int32(atOnce))}
	if delimiter != "" {
		input.Delimiter = &delimiter
	}
	for pages := s3.NewListObjectsV2Paginator(b.client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return translate(err, err)
		}
		for _, o := range page.Contents {
			if !visit(flat.Object{Name: aws.ToString(o.Key), Size: aws.ToInt64(o.Size), Modified: aws.ToTime(o.LastModified), Version: versionOf(o.ETag, o.LastModified)}) {
				return nil
			}
		}
		for _, common := range page.CommonPrefixes {
			if !visit(flat.Object{Name: aws.ToString(common.Prefix), IsPrefix: true}) {
				return nil
			}
		}
	}
	return nil
}

func (b bucket) Get(ctx context.Context, name, version string, offset, length int64) (io.ReadCloser, error) {
	d := &download{ctx: ctx, bucket: b, input: s3.GetObjectInput{Bucket: b.name, Key: &name, IfMatch: etagOf(version)}, offset: offset}
	if length != driver.ToEnd {
		d.last = fmt.Sprint(offset + length - 1)
	}
	return d, d.open()
}

// A download goes on where a connection has broken. The client retries only until the answer begins.
type download struct {
	io.ReadCloser
	ctx    context.Context
	bucket bucket
	input  s3.GetObjectInput
	offset int64
	// end is the offset at which the answer ends.
	end int64
	// last is the end of the range, if that has one.
	last string
}

func (d *download) open() error {
	if d.offset > 0 || d.last != "" {
		d.input.Range = aws.String(fmt.Sprintf("bytes=%d-%s", d.offset, d.last))
	}
	answer, err := d.bucket.client.GetObject(d.ctx, &d.input)
	if err == nil {
		d.ReadCloser, d.input.IfMatch, d.end = answer.Body, answer.ETag, d.offset+aws.ToInt64(answer.ContentLength)
	}
	return translate(err, fs.ErrNotExist)
}

func (d *download) Read(p []byte) (int, error) {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		n, err := d.ReadCloser.Read(p)
		d.offset += int64(n)
		// An error at the end is about the checksum.
		if err == nil || errors.Is(err, io.EOF) || d.offset == d.end || d.ctx.Err() != nil || attempt == attempts {
			return n, err
		}
		_ = d.Close() // it is broken
		if err := d.open(); err != nil || n > 0 {
			return n, err
		}
	}
}

func (b bucket) Delete(ctx context.Context, name, version string) error {
	if version != "" {
		if _, err := b.head(ctx, name, version); err != nil {
			return err
		}
	}
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: &name, IfMatch: etagOf(version)})
	return translate(err, fs.ErrNotExist)
}
