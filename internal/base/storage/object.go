package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/aws/smithy-go"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

const (
	// readAttempts counts whole requests. The cloud SDKs retry a request that fails before its
	// body starts; this covers a body that stalls or is cut off.
	readAttempts = 3
	// A read is abandoned after readPatience, plus a second for each slowestRate bytes.
	readPatience = 30 * time.Second
	slowestRate  = 1 << 20
)

// patience is the time limit for any request other than a read, and for each step of an upload.
var patience = 5 * time.Minute

// patiently runs step, and calls cancel if that takes longer than patience.
func patiently(cancel context.CancelFunc, step func() error) error {
	timer := time.AfterFunc(patience, cancel)
	err := step()
	if !timer.Stop() && err != nil {
		return errSilent(patience)
	}
	return objectError(err)
}

func errSilent(waited time.Duration) error {
	return fmt.Errorf("the object store did not answer within %s", waited)
}

func (s Store) bucket(ctx context.Context, location string) (bucket *Bucket, key string, err error) {
	scheme, _, key := splitObject(location)
	if s.Objects == nil {
		return nil, "", fmt.Errorf("no object store is configured for %s://", scheme)
	}
	bucket, err = s.Objects(ctx, location)
	return bucket, key, err
}

// readObjectRange returns length bytes from an offset, or the whole object if length is negative. It may use p for them.
func (s Store) readObjectRange(ctx context.Context, location string, offset, length int64, p []byte) ([]byte, error) {
	bucket, key, err := s.bucket(ctx, location)
	if err != nil {
		return nil, err
	}
	announceRequest(ctx)
	growStack(0)
	return bucket.hedger.read(ctx, func(ctx context.Context, isHedge bool) (data []byte, err error) {
		var isReplaced bool
		err = bucket.get(ctx, key, offset, length, func(body *blob.Reader) error {
			switch {
			case length < 0:
				data = make([]byte, body.Size())
			case isHedge:
				data = make([]byte, length)
			default:
				data = p
			}
			_, err := io.ReadFull(body, data)
			isReplaced = s.listed != nil && !s.listed.describes(body)
			return err
		})
		if isReplaced {
			return nil, errReplaced
		}
		return data, err
	})
}

// growStack makes room at once for the SDK's deep chain of handlers. Each request has a new goroutine, whose stack would
// otherwise be copied several times on the way down, which takes a third of a request's processor time.
//
//go:noinline
func growStack(index int) byte {
	var frame [40 << 10]byte
	return frame[index]
}

// get makes a ranged request and passes its body to consume. It tries again if the body breaks off.
func (b *Bucket) get(ctx context.Context, key string, offset, length int64, consume func(*blob.Reader) error) error {
	for attempt := 1; ; attempt++ {
		limit := readPatience*time.Duration(attempt) + time.Duration(length/slowestRate)*time.Second
		limited, cancel := context.WithTimeout(ctx, limit)
		body, err := b.NewRangeReader(limited, key, offset, length, nil)
		started := err == nil
		if started {
			err = errors.Join(consume(body), body.Close())
		}
		timedOut := limited.Err() != nil
		cancel()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case (started || timedOut) && attempt < readAttempts:
			continue
		case timedOut:
			return errSilent(limit)
		}
		return objectError(err)
	}
}

func (s Store) readObjectAt(ctx context.Context, location string, p []byte, offset int64) error {
	data, err := s.readObjectRange(ctx, location, offset, int64(len(p)), p)
	if err == nil && &data[0] != &p[0] {
		copy(p, data)
	}
	return err
}

type objectWriter struct {
	upload   *blob.Writer
	cancel   context.CancelFunc
	location string
}

func (s Store) createObject(ctx context.Context, location string) (Writer, error) {
	bucket, key, err := s.bucket(ctx, location)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	upload, err := bucket.NewWriter(ctx, key, &blob.WriterOptions{ContentType: "application/octet-stream", BeforeWrite: bucket.BeforeWrite})
	if err != nil {
		cancel()
		return nil, objectError(err)
	}
	return &objectWriter{upload: upload, cancel: cancel, location: location}, nil
}

func (w *objectWriter) Write(p []byte) (n int, err error) {
	const step = 8 << 20
	for n < len(p) && err == nil {
		err = patiently(w.cancel, func() error {
			written, err := w.upload.Write(p[n:min(n+step, len(p))])
			n += written
			return err
		})
	}
	return n, describe(err, "write", w.location)
}

func (w *objectWriter) Close() error {
	defer w.cancel()
	upload := w.upload
	w.upload = nil
	return describe(patiently(w.cancel, upload.Close), "write", w.location)
}

func (w *objectWriter) Abort() {
	if w.upload != nil {
		// Closing a canceled upload discards it.
		w.cancel()
		_ = w.Close()
	}
}

func (s Store) removeObject(ctx context.Context, location string) error {
	bucket, key, err := s.bucket(ctx, location)
	if err != nil || bucket.KeepsFiles {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return patiently(cancel, func() error { return bucket.Delete(ctx, key) })
}

// objectError tells a missing file and a refusal from other failures.
func objectError(err error) error {
	// A catalog's refusal to sign says more without the SDK's words around it.
	if own := (*pgerr.Error)(nil); errors.As(err, &own) {
		return own
	}
	code := gcerrors.Code(err)
	// For S3, gocloud also reports as not found a missing bucket, an archived object, a wrong region,
	// and any error that has "301" in its text.
	var (
		answer interface{ HTTPStatusCode() int }
		fault  interface{ ErrorCode() string }
	)
	if errors.As(err, &answer) {
		switch status := answer.HTTPStatusCode(); {
		case status == http.StatusMovedPermanently:
			return fmt.Errorf("the bucket is in another region than s3.region says: %w", err)
		case status == http.StatusForbidden:
			code = gcerrors.PermissionDenied
		case status != http.StatusNotFound, errors.As(err, &fault) && fault.ErrorCode() == "NoSuchBucket":
			code = gcerrors.Unknown
		}
	} else if errors.As(err, new(*smithy.OperationError)) {
		code = gcerrors.Unknown
	}
	switch code {
	case gcerrors.NotFound:
		return fs.ErrNotExist
	case gcerrors.PermissionDenied:
		return fmt.Errorf("%w: %w", fs.ErrPermission, err)
	}
	return err
}
