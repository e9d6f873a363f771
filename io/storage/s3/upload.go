package s3

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/beamtally/beamtally/io/storage/driver"
	"github.com/beamtally/beamtally/io/storage/internal/flat"
)

// S3's limits for an upload in parts.
const (
	minPartSize = 5 << 20
	maxParts    = 10_000
)

// An upload is one call if it fits in a part.
type upload struct {
	ctx    context.Context
	bucket bucket
	name   string
	// ifNoneMatch is set if the object must be new.
	ifNoneMatch *string
	pending     []byte
	// id is set while there are parts on the server.
	id    *string
	parts []types.CompletedPart
}

func (b bucket) Put(ctx context.Context, name string, options driver.WriteOptions, mustBeNew bool) flat.Upload {
	u := &upload{ctx: ctx, bucket: b, name: name, pending: make([]byte, 0, min(options.SizeHint, minPartSize))}
	if mustBeNew {
		u.ifNoneMatch = aws.String("*")
	}
	return u
}

// partSize doubles with every thousand parts, which makes room for 5 TB.
func (u *upload) partSize() int { return minPartSize << (len(u.parts) / (maxParts / 10)) }

func (u *upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(u.pending) == u.partSize() {
			if err := u.sendPart(); err != nil {
				return 0, err
			}
			u.pending = slices.Grow(u.pending[:0], u.partSize())
		}
		n := min(len(rest), u.partSize()-len(u.pending))
		u.pending, rest = append(u.pending, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (u *upload) begin(metadata map[string]string) error {
	begun, err := u.bucket.client.CreateMultipartUpload(u.ctx, &s3.CreateMultipartUploadInput{Bucket: u.bucket.name, Key: &u.name, Metadata: metadata})
	if err == nil {
		u.id = begun.UploadId
	}
	return translate(err, err)
}

func (u *upload) sendPart() error {
	if u.id == nil {
		if err := u.begin(nil); err != nil {
			return err
		}
	}
	number := aws.Int32(int32(len(u.parts) + 1))
	// A part's checksum must be of the kind that its upload has named, which is none.
	part, err := u.bucket.client.UploadPart(u.ctx, &s3.UploadPartInput{
		Bucket: u.bucket.name, Key: &u.name, UploadId: u.id, PartNumber: number, Body: bytes.NewReader(u.pending),
	}, func(o *s3.Options) { o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired })
	if err == nil {
		u.parts = append(u.parts, types.CompletedPart{ETag: part.ETag, PartNumber: number})
	}
	return translate(err, err)
}

func (u *upload) Close() error {
	if u.id == nil {
		_, err := u.bucket.client.PutObject(u.ctx, &s3.PutObjectInput{Bucket: u.bucket.name, Key: &u.name, IfNoneMatch: u.ifNoneMatch, Body: bytes.NewReader(u.pending)})
		return translate(err, fs.ErrExist)
	}
	if err := u.sendPart(); err != nil {
		return err
	}
	return u.complete()
}

func (u *upload) complete() error {
	_, err := u.bucket.client.CompleteMultipartUpload(u.ctx, &s3.CompleteMultipartUploadInput{
		Bucket: u.bucket.name, Key: &u.name, UploadId: u.id, IfNoneMatch: u.ifNoneMatch, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts},
	})
	if err == nil {
		u.id = nil
	}
	return translate(err, fs.ErrExist)
}

// Abandon frees the parts, which would be billed for ever.
func (u *upload) Abandon() {
	if u.id != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), flat.Patience/4)
		defer cancel()
		_ = u.bucket.abort(ctx, &u.name, u.id) // the upload's own error is the one to tell
	}
}

func (b bucket) abort(ctx context.Context, name, id *string) error {
	_, err := b.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: b.name, Key: name, UploadId: id})
	return driver.IgnoreMissing(translate(err, err))
}

// AbandonUploads is for those of workers that were killed. It needs a right that a job may lack.
func (b bucket) AbandonUploads(ctx context.Context, prefix string) error {
	for pages := s3.NewListMultipartUploadsPaginator(b.client, &s3.ListMultipartUploadsInput{Bucket: b.name, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		for i := 0; err == nil && i < len(page.Uploads); i++ {
			err = b.abort(ctx, page.Uploads[i].Key, page.Uploads[i].UploadId)
		}
		if err = translate(err, err); errors.Is(err, fs.ErrPermission) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
