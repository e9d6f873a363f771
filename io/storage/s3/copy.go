package s3

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

// copyPartSize is well below the 5 GiB that one call can copy, so that no call is silent for long.
var copyPartSize int64 = 512 << 20

func (b bucket) Copy(ctx context.Context, name, version, to string) error {
	source, err := b.head(ctx, name, version)
	if err != nil {
		return err
	}
	for {
		if err := b.copyObject(ctx, name, source, to); err != nil || to != name {
			return err
		}
		// Within the same second, the version stays the same.
		renewed, err := b.head(ctx, name, "")
		if err != nil || versionOf(renewed.ETag, renewed.LastModified) != versionOf(source.ETag, source.LastModified) {
			return err
		}
		select {
		case <-time.After(time.Second / 4):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b bucket) copyObject(ctx context.Context, name string, source *s3.HeadObjectOutput, to string) error {
	from, size := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(*b.name+"/"+name)), aws.ToInt64(source.ContentLength)
	if size <= copyPartSize {
		_, err := b.client.CopyObject(ctx, &s3.CopyObjectInput{
			Bucket: b.name, Key: &to, CopySource: &from, CopySourceIfMatch: source.ETag, MetadataDirective: types.MetadataDirectiveReplace,
			Metadata: source.Metadata, ContentType: source.ContentType, ContentEncoding: source.ContentEncoding,
		})
		return translate(err, fs.ErrNotExist)
	}
	u := &upload{ctx: ctx, bucket: b, name: to}
	defer u.Abandon()
	if err := u.begin(source.Metadata); err != nil {
		return err
	}
	const parallelCopies = 8
	partSize := max(copyPartSize, size/maxParts+1)
	u.parts = make([]types.CompletedPart, (size-1)/partSize+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCopies)
	for i := range u.parts {
		group.Go(func() error {
			start, number := int64(i)*partSize, aws.Int32(int32(i+1))
			part, err := b.client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
				Bucket: b.name, Key: &to, UploadId: u.id, PartNumber: number, CopySource: &from, CopySourceIfMatch: source.ETag,
				CopySourceRange: aws.String(fmt.Sprintf("bytes=%d-%d", start, min(start+partSize, size)-1)),
			})
			if err == nil {
				u.parts[i] = types.CompletedPart{ETag: part.CopyPartResult.ETag, PartNumber: number}
			}
			return translate(err, fs.ErrNotExist)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return u.complete()
}

// labelKey is the entry of an object's metadata that holds a label. All metadata must be ASCII, and may
// have 2 KB, so a label is compressed.
const labelKey = "beamtally"

// SetLabel copies the object onto itself, as S3 changes no metadata otherwise.
func (b bucket) SetLabel(ctx context.Context, name string, label []byte) error {
	const most = 2000
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestCompression) // the level is valid
	_, _ = w.Write(label)                                   // and a buffer takes all
	_ = w.Close()
	encoded := base64.StdEncoding.EncodeToString(packed.Bytes())
	if len(encoded) > most {
		return errors.ErrUnsupported
	}
	object, err := b.head(ctx, name, "")
	if err != nil {
		return err
	}
	object.Metadata = map[string]string{labelKey: encoded}
	return b.copyObject(ctx, name, object, name)
}

// decodeLabel returns nil for what is none.
func decodeLabel(encoded string) []byte {
	const most = 64 << 10
	label, err := io.ReadAll(io.LimitReader(flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))), most))
	if err != nil {
		return nil
	}
	return label
}
