package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	gcs "cloud.google.com/go/storage"
	"golang.org/x/sync/errgroup"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
)

const (
	gcsPageSize      = 1000
	gcsUploadChunk   = 8 << 20
	gcsParallelCalls = 16
)

// gcsPatience is how long a call may go without progress. Left alone, the client
// retries for ever.
var gcsPatience = time.Minute

// gcsClients holds a client for each value of STORAGE_EMULATOR_HOST.
var gcsClients sync.Map

// bucket is one Cloud Storage bucket. A folder is a prefix that ends in a slash.
type bucket struct{ handle *gcs.BucketHandle }

func openGCS(_ Config, name string) (FileSystem, error) {
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	client, ok := gcsClients.Load(emulator)
	if !ok {
		options := []option.ClientOption{gcs.WithDisabledClientMetrics()}
		if emulator != "" {
			options = append(options, option.WithoutAuthentication(), option.WithHTTPClient(&http.Client{}))
		}
		made, err := gcs.NewClient(context.Background(), options...)
		if err != nil {
			return nil, fmt.Errorf("gs://%s: %w\nRun `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS", name, err)
		}
		// Every write is of a whole object, so repeating one does no harm.
		made.SetRetry(gcs.WithPolicy(gcs.RetryAlways))
		client, _ = gcsClients.LoadOrStore(emulator, made)
	}
	return bucket{client.(*gcs.Client).Bucket(name)}, nil
}

func objectName(path Path) string { return path.InOrigin()[1:] }

func (b bucket) object(path Path, version uint64) *gcs.ObjectHandle {
	object := b.handle.Object(objectName(path))
	if version != 0 {
		return object.Generation(int64(version))
	}
	return object
}

func objectInfo(attrs *gcs.ObjectAttrs, bucketName string) Info {
	root := Path("gs://" + bucketName + "/")
	if attrs.Prefix != "" {
		return Info{Path: root + Path(strings.TrimSuffix(attrs.Prefix, "/")), Kind: Folder, Mode: 0o700}
	}
	info := Info{
		Path: root + Path(attrs.Name), Mode: 0o600, Replicas: 1,
		Size: attrs.Size, Modified: attrs.Updated, Version: uint64(attrs.Generation),
	}
	if strings.EqualFold(attrs.ContentEncoding, "gzip") {
		info.Kind = GzipEncoded
	}
	return info
}

func (b bucket) Stat(ctx context.Context, path Path) (Info, error) {
	isRoot := objectName(path) == ""
	if !isRoot {
		var attrs *gcs.ObjectAttrs
		err := callGCS(ctx, "stat", path, func(w *watchdog) (err error) {
			attrs, err = b.object(path, 0).Attrs(w.ctx)
			return err
		})
		if err == nil {
			return objectInfo(attrs, b.handle.BucketName()), nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Info{}, err
		}
	}
	found := isRoot
	err := b.walk(ctx, path, "/", 1, func(*gcs.ObjectAttrs) bool { found = true; return false })
	if err == nil && !found {
		err = pathError("stat", path, fs.ErrNotExist)
	}
	return Info{Path: path, Kind: Folder, Mode: 0o700}, err
}

// walk visits what lies below dir, until visit returns false.
func (b bucket) walk(ctx context.Context, dir Path, delimiter string, pageSize int, visit func(*gcs.ObjectAttrs) bool) error {
	return callGCS(ctx, "list", dir, func(w *watchdog) error {
		objects := b.handle.Objects(w.ctx, &gcs.Query{Prefix: objectName(dir.Join("")), Delimiter: delimiter})
		objects.PageInfo().MaxSize = pageSize
		for {
			w.arm()
			attrs, err := objects.Next()
			if errors.Is(err, iterator.Done) {
				return nil
			}
			if err != nil || !visit(attrs) {
				return err
			}
		}
	})
}

func (b bucket) List(ctx context.Context, dir Path) ([]Info, error) {
	var infos []Info
	self, found := objectName(dir.Join("")), objectName(dir) == ""
	err := b.walk(ctx, dir, "/", gcsPageSize, func(attrs *gcs.ObjectAttrs) bool {
		found = true
		// The console and Hadoop mark a folder with an empty object of its name.
		if attrs.Prefix != "" || attrs.Name != self {
			info := objectInfo(attrs, b.handle.BucketName())
			if attrs.Prefix == self+"/" {
				info.Unsupported = "its object names hold two slashes in a row"
			}
			infos = append(infos, info)
		}
		return true
	})
	if err == nil && !found {
		err = pathError("list", dir, fs.ErrNotExist)
	}
	slices.SortStableFunc(infos, func(a, b Info) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return slices.Compact(infos), err // a prefix can come again on a later page
}

func (b bucket) Open(ctx context.Context, file Info, offset, length int64) (io.ReadCloser, error) {
	if length == 0 { // the service refuses an empty range
		return io.NopCloser(strings.NewReader("")), nil
	}
	w := newWatchdog(ctx)
	r, err := b.object(file.Path, file.Version).ReadCompressed(true).NewRangeReader(w.ctx, offset, length)
	if err = w.disarm(err); err != nil {
		w.stop()
		if file.Version != 0 && errors.Is(err, fs.ErrNotExist) {
			err = errReplaced
		}
		return nil, pathError("open", file.Path, err)
	}
	return &rangeReader{watchedReader{r, w}, file.Path, length}, nil
}

func (b bucket) Write(ctx context.Context, path Path, options WriteOptions, fill func(io.Writer) error) error {
	return upload(ctx, b.object(path, 0), path, options.SizeHint, fill)
}

func (b bucket) Create(ctx context.Context, path Path, content []byte) error {
	object := b.object(path, 0).If(gcs.Conditions{DoesNotExist: true})
	return upload(ctx, object, path, int64(len(content)), func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func upload(ctx context.Context, object *gcs.ObjectHandle, path Path, sizeHint int64, fill func(io.Writer) error) error {
	w := newWatchdog(ctx)
	defer w.stop() // which abandons an upload that was not closed
	writer := object.NewWriter(w.ctx)
	writer.ChunkSize = int(min(2*sizeHint+1<<20, gcsUploadChunk))
	w.timer.Stop()
	if err := fill(&namedWriter{Writer: watchedWriter{writer, w}, path: path}); err != nil {
		return err
	}
	w.arm()
	return pathError("write", path, w.disarm(writer.Close()))
}

func (bucket) Mkdir(context.Context, Path, fs.FileMode) error { return nil }

func (bucket) Sync(context.Context, Path) error { return nil }

// Rename copies and deletes. Both steps hold to from.Version, so that a caller
// who has fallen behind cannot remove a newer object.
func (b bucket) Rename(ctx context.Context, from Info, to Path) error {
	if from.Kind == Folder {
		return b.eachBelow(ctx, from.Path, func(ctx context.Context, file Info) error {
			return b.Rename(ctx, file, to+file.Path[len(from.Path):])
		})
	}
	return callGCS(ctx, "move "+string(from.Path)+" to", to, func(w *watchdog) error {
		source := b.object(from.Path, from.Version)
		copier := b.object(to, 0).CopierFrom(source)
		copier.ProgressFunc = func(uint64, uint64) { w.arm() }
		if _, err := copier.Run(w.ctx); err != nil {
			return err
		}
		w.arm()
		if err := source.Delete(w.ctx); !errors.Is(err, gcs.ErrObjectNotExist) {
			return err
		}
		return nil
	})
}

func (b bucket) eachBelow(ctx context.Context, dir Path, do func(context.Context, Info) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(gcsParallelCalls)
	err := b.walk(ctx, dir, "", gcsPageSize, func(attrs *gcs.ObjectAttrs) bool {
		group.Go(func() error { return do(groupCtx, objectInfo(attrs, b.handle.BucketName())) })
		return groupCtx.Err() == nil
	})
	return errors.Join(err, group.Wait())
}

func (b bucket) Remove(ctx context.Context, path Path) error {
	return callGCS(ctx, "remove", path, func(w *watchdog) error { return b.object(path, 0).Delete(w.ctx) })
}

func (b bucket) RemoveAll(ctx context.Context, path Path) error {
	remove := func(ctx context.Context, file Info) error { return ignoreMissing(b.Remove(ctx, file.Path)) }
	if err := remove(ctx, Info{Path: path}); err != nil {
		return err
	}
	return b.eachBelow(ctx, path, remove)
}

// translateGCS gives the client's errors the meanings of package fs.
func translateGCS(err error) error {
	failure, _ := errors.AsType[*googleapi.Error](err)
	switch {
	case errors.Is(err, gcs.ErrBucketNotExist):
		return errors.New("the bucket does not exist")
	case errors.Is(err, gcs.ErrObjectNotExist), failure != nil && failure.Code == http.StatusNotFound:
		return fs.ErrNotExist
	case failure != nil && failure.Code == http.StatusPreconditionFailed:
		return fs.ErrExist
	}
	return err
}
