// Package gcs is the storage back end for Google Cloud Storage.
package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"

	cloud "cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
	signed "google.golang.org/api/transport/http"

	"github.com/beamtally/beamtally/io/storage/driver"
	"github.com/beamtally/beamtally/io/storage/internal/flat"
)

// A client is anonymous if it has found no credentials. It can then read public buckets.
type client struct {
	*cloud.Client
	anonymous bool
}

// clients holds one for each value of STORAGE_EMULATOR_HOST.
var clients sync.Map

// Open returns a bucket. It connects on first use.
func Open(name string) (driver.FileSystem, error) {
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	known, ok := clients.Load(emulator)
	if !ok {
		made, err := newClient(emulator == "")
		if err != nil {
			return nil, fmt.Errorf("gs://%s: %w", name, err)
		}
		known, _ = clients.LoadOrStore(emulator, made)
	}
	c := known.(client)
	return flat.Bucket{Store: bucket{c.Bucket(name), c.anonymous}, Service: "Cloud Storage"}, nil
}

func newClient(signIn bool) (c client, err error) {
	ctx, base := context.Background(), http.DefaultTransport.(*http.Transport).Clone()
	flat.UseHTTP1(base)
	var transport http.RoundTripper = flat.Watched(base.RoundTrip)
	c.anonymous = true
	if signIn {
		switch withToken, err := signed.NewTransport(ctx, transport, option.WithScopes(cloud.ScopeFullControl), option.WithTelemetryDisabled()); {
		case err == nil:
			transport, c.anonymous = withToken, false
		case os.Getenv("GOOGLE_APPLICATION_CREDENTIALS") != "":
			return c, err
		}
	}
	c.Client, err = cloud.NewClient(ctx, cloud.WithDisabledClientMetrics(), option.WithoutAuthentication(), option.WithHTTPClient(&http.Client{Transport: transport}))
	if err == nil {
		// Every write is of a whole object, so repeating one does no harm.
		const attempts = 12
		c.SetRetry(cloud.WithPolicy(cloud.RetryAlways), cloud.WithMaxAttempts(attempts))
	}
	return c, err
}

// bucket is a [flat.Store]. A version is a generation.
type bucket struct {
	handle    *cloud.BucketHandle
	anonymous bool
}

func (b bucket) object(name, version string) *cloud.ObjectHandle {
	if generation, err := strconv.ParseInt(version, 10, 64); err == nil {
		return b.handle.Object(name).Generation(generation)
	}
	return b.handle.Object(name)
}

// labelKey is the entry of an object's metadata that holds a label.
const labelKey = "beamtally"

func objectOf(attrs *cloud.ObjectAttrs) flat.Object {
	if attrs.Prefix != "" {
		return flat.Object{Name: attrs.Prefix, IsPrefix: true}
	}
	object := flat.Object{
		Name: attrs.Name, Size: attrs.Size, Modified: attrs.Updated, Version: strconv.FormatInt(attrs.Generation, 10),
		GzipEncoded: strings.EqualFold(attrs.ContentEncoding, "gzip"), Checksum: attrs.CRC32C,
	}
	if label := attrs.Metadata[labelKey]; label != "" {
		object.Label = []byte(label)
	}
	return object
}

func (b bucket) Head(ctx context.Context, name string) (flat.Object, error) {
	attrs, err := b.handle.Object(name).Attrs(ctx)
	if err != nil {
		return flat.Object{}, b.translate(err)
	}
	return objectOf(attrs), nil
}

func (b bucket) List(ctx context.Context, prefix, delimiter string, atOnce int, visit func(flat.Object) bool) error {
	objects := b.handle.Objects(ctx, &cloud.Query{Prefix: prefix, Delimiter: delimiter})
	objects.PageInfo().MaxSize = atOnce
	for {
		attrs, err := objects.Next()
		if errors.Is(err, iterator.Done) {
			return nil
		}
		if err != nil || !visit(objectOf(attrs)) {
			return b.translate(err)
		}
	}
}

func (b bucket) Get(ctx context.Context, name, version string, offset, length int64) (io.ReadCloser, error) {
	r, err := b.object(name, version).ReadCompressed(true).NewRangeReader(ctx, offset, length)
	return r, b.translate(err)
}

func (b bucket) Put(ctx context.Context, name string, options driver.WriteOptions, mustBeNew bool) flat.Upload {
	// Each goroutine may be writing a temporary file, and holds a chunk of it.
	const chunk, temporaryChunk = 8 << 20, 2 << 20
	object := b.handle.Object(name)
	if mustBeNew {
		object = object.If(cloud.Conditions{DoesNotExist: true})
	}
	ctx, abandon := context.WithCancel(ctx)
	w := object.NewWriter(ctx)
	w.ChunkSize = int(min(2*options.SizeHint+1<<20, chunk))
	if options.Temporary {
		w.ChunkSize = min(w.ChunkSize, temporaryChunk)
	}
	// A public object would be served from a cache for an hour, also after it has changed.
	w.CacheControl, w.ChunkRetryDeadline = "no-cache", flat.Patience
	return upload{w, b, abandon}
}

type upload struct {
	writer  *cloud.Writer
	bucket  bucket
	abandon context.CancelFunc
}

func (u upload) Write(p []byte) (int, error) {
	n, err := u.writer.Write(p)
	return n, u.bucket.translate(err)
}

func (u upload) Close() error { return u.bucket.translate(u.writer.Close()) }
func (u upload) Abandon()     { u.abandon() }

func (b bucket) Copy(ctx context.Context, name, version, to string) error {
	target := b.handle.Object(to)
	if generation, err := strconv.ParseInt(version, 10, 64); err == nil && to == name {
		// A bucket that keeps versions could otherwise bring an old one back.
		target = target.If(cloud.Conditions{GenerationMatch: generation})
	}
	_, err := target.CopierFrom(b.object(name, version)).Run(ctx)
	if err = b.translate(err); errors.Is(err, fs.ErrExist) {
		return fs.ErrNotExist
	}
	return err
}

func (b bucket) Move(ctx context.Context, name, version, to string) error {
	source := b.handle.Object(name).Retryer(cloud.WithPolicy(cloud.RetryNever))
	if generation, err := strconv.ParseInt(version, 10, 64); err == nil {
		source = source.If(cloud.Conditions{GenerationMatch: generation})
	}
	_, err := source.Move(ctx, cloud.MoveObjectDestination{Object: to})
	refusal, answered := errors.AsType[*googleapi.Error](err)
	switch {
	case !answered || refusal.Code >= http.StatusInternalServerError:
		return err
	case refusal.Code == http.StatusPreconditionFailed:
		return fs.ErrNotExist
	}
	return errors.ErrUnsupported // an emulator says "not found" of the call itself, so the copy must tell
}

func (b bucket) Delete(ctx context.Context, name, version string) error {
	return b.translate(b.object(name, version).Delete(ctx))
}

// AbandonUploads has nothing to do, since those are not billed, and expire.
func (bucket) AbandonUploads(context.Context, string) error { return nil }

func (b bucket) SetLabel(ctx context.Context, name string, label []byte) error {
	_, err := b.handle.Object(name).Update(ctx, cloud.ObjectAttrsToUpdate{Metadata: map[string]string{labelKey: string(label)}})
	return b.translate(err)
}

// translate gives the client's errors the meanings of package fs.
func (b bucket) translate(err error) error {
	code := 0
	if failure, ok := errors.AsType[*googleapi.Error](err); ok {
		code = failure.Code
	}
	switch {
	case errors.Is(err, cloud.ErrBucketNotExist):
		return errors.New("the bucket does not exist")
	case errors.Is(err, cloud.ErrObjectNotExist), code == http.StatusNotFound:
		return fs.ErrNotExist
	case code == http.StatusPreconditionFailed:
		return fs.ErrExist
	case code != http.StatusUnauthorized && code != http.StatusForbidden:
		return err
	case b.anonymous:
		return fmt.Errorf("%w without a login\nRun `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS", fs.ErrPermission)
	}
	return fmt.Errorf("%w: %w", fs.ErrPermission, err)
}
