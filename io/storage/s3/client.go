// Package s3 is the storage back end for Amazon S3, and for servers that speak its protocol.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/beamtally/beamtally/io/storage/driver"
	"github.com/beamtally/beamtally/io/storage/internal/flat"
)

// Settings says where the server is. Each overrides the AWS variables and profiles, from which a process
// takes its own credentials.
type Settings struct {
	Endpoint, Region string
	PathStyle        bool
}

// SettingsOf reads Hadoop's properties for a bucket.
func SettingsOf(hadoop map[string]string, bucket string) Settings {
	get := func(name string) string {
		return cmp.Or(hadoop["fs.s3a.bucket."+bucket+"."+name], hadoop["fs.s3a."+name])
	}
	s := Settings{Endpoint: get("endpoint"), Region: get("endpoint.region"), PathStyle: strings.EqualFold(get("path.style.access"), "true")}
	switch {
	case s.Endpoint == "s3.amazonaws.com": // Hadoop's default, which stands for any region
		s.Endpoint = ""
	case s.Endpoint == "" || strings.Contains(s.Endpoint, "://"):
	case strings.EqualFold(get("connection.ssl.enabled"), "false"):
		s.Endpoint = "http://" + s.Endpoint
	default:
		s.Endpoint = "https://" + s.Endpoint
	}
	return s
}

type bucketKey struct {
	Settings
	name, usualEndpoint string
}

var buckets sync.Map

// Open returns a bucket. On Amazon's own service, it first asks where that is.
func Open(settings Settings, name string) (driver.FileSystem, error) {
	key := bucketKey{settings, name, os.Getenv("AWS_ENDPOINT_URL")}
	known, ok := buckets.Load(key)
	if !ok {
		client, err := newClient(settings, name)
		if err != nil {
			return nil, fmt.Errorf("s3://%s: %w", name, err)
		}
		known, _ = buckets.LoadOrStore(key, bucket{client, &name})
	}
	b := known.(bucket)
	return flat.Bucket{Store: b, Service: "S3", KeepsFolders: b.client.Options().BaseEndpoint != nil}, nil
}

func newClient(settings Settings, bucket string) (*s3.Client, error) {
	const attempts = 8
	ctx, cancel := context.WithTimeout(context.Background(), flat.Patience)
	defer cancel()
	usual, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(flat.UseHTTP1)))
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(usual, func(o *s3.Options) {
		o.Region, o.UsePathStyle, o.HTTPClient = cmp.Or(settings.Region, o.Region), settings.PathStyle, flat.Watched(o.HTTPClient.Do)
		o.RetryMaxAttempts = cmp.Or(o.RetryMaxAttempts, attempts)
		if settings.Endpoint != "" {
			o.BaseEndpoint = &settings.Endpoint
		}
		if o.BaseEndpoint != nil { // other servers know few of the checksums
			o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		}
	})
	if client.Options().BaseEndpoint != nil {
		return client, nil
	}
	// Any other error comes again with the first call, which names its path.
	_, err = client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket})
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok && refusal.Response != nil && refusal.Response.Response != nil {
		region := refusal.Response.Header.Get("X-Amz-Bucket-Region")
		client = s3.New(client.Options(), func(o *s3.Options) { o.Region = cmp.Or(region, o.Region) })
	}
	return client, nil
}

// translate gives the client's errors the meanings of package fs. unmet is that of a failed condition.
func translate(err, unmet error) error {
	refusal, ok := errors.AsType[*awshttp.ResponseError](err)
	detail, isDetailed := errors.AsType[smithy.APIError](err)
	if !ok || !isDetailed {
		return err
	}
	switch status := refusal.HTTPStatusCode(); {
	case detail.ErrorCode() == "NoSuchBucket":
		return errors.New("the bucket does not exist")
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed, detail.ErrorCode() == "ConditionalRequestConflict":
		return unmet
	case status == http.StatusForbidden:
		return fmt.Errorf("%w: %s", fs.ErrPermission, cmp.Or(detail.ErrorMessage(), detail.ErrorCode()))
	}
	return err
}
