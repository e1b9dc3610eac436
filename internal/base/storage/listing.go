package storage

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
)

// ListPrefix returns the objects whose locations start with a text, in the order of their names.
func (s Store) ListPrefix(ctx context.Context, prefix string) ([]Info, error) {
	objects, err := s.listObjects(ctx, prefix)
	return objects, describe(err, "list", prefix)
}

func (s Store) listObjects(ctx context.Context, start string) ([]Info, error) {
	bucket, prefix, err := s.bucket(ctx, start)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var files []Info
	for objects := bucket.List(&blob.ListOptions{Prefix: prefix}); ; {
		var object *blob.ListObject
		err := patiently(cancel, func() (err error) {
			object, err = objects.Next(ctx)
			return err
		})
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(object.Key, "/") {
			continue
		}
		info := Info{Location: start + object.Key[len(prefix):], Size: object.Size, Modified: object.ModTime, Tag: hex.EncodeToString(object.MD5)}
		if listed := (types.Object{}); object.As(&listed) {
			info.Tag = unquoted(aws.ToString(listed.ETag))
		}
		files = append(files, info)
	}
}

func unquoted(tag string) string { return strings.Trim(tag, `"`) }

// Describe returns what ListPrefix would of one object, without the right to list.
func (s Store) Describe(ctx context.Context, location string) (Info, error) {
	bucket, key, err := s.bucket(ctx, location)
	if err != nil {
		return Info{}, describe(err, "read", location)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var found *blob.Attributes
	err = patiently(cancel, func() (err error) {
		found, err = bucket.Attributes(ctx, key)
		return err
	})
	if err != nil {
		return Info{}, describe(err, "read", location)
	}
	return Info{Location: location, Size: found.Size, Modified: found.ModTime, Tag: unquoted(found.ETag)}, nil
}

// Stamp differs after an object has been replaced.
func (i Info) Stamp() string { return fmt.Sprint(i.Tag, " ", i.Modified.UnixNano()) }

var errReplaced = errors.New("it was replaced while it was being read")

// OpenListed is OpenFixed for an object that others may replace. A read fails if they have, so no reader mixes two versions.
func (s Store) OpenListed(ctx context.Context, object Info) File {
	s.listed = &object
	return s.OpenFixed(ctx, object.Location, object.Size, object.Stamp())
}

// describes reports whether an answer comes from the object as it was listed.
func (i Info) describes(body *blob.Reader) bool {
	if answer := (s3.GetObjectOutput{}); body.As(&answer) && i.Tag != "" && answer.ETag != nil {
		return unquoted(*answer.ETag) == i.Tag
	}
	// An answer's time is in whole seconds.
	return body.Size() == i.Size && body.ModTime().Sub(i.Modified).Abs() < time.Second
}
