package oci

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	ggcr "github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
)

// write runs one of the library's writes over our transport, which has repeated single requests
// already. The library's own retries are left to start a broken upload again.
func (r *remote) write(ctx context.Context, run func(...ggcr.Option) error) error {
	authorized, err := r.transport(ctx)
	if err != nil {
		return err
	}
	return r.host.explain(run(ggcr.WithContext(ctx), ggcr.WithTransport(authorized),
		ggcr.WithRetryBackoff(ggcr.Backoff{Duration: 2 * firstBackoff, Factor: 3, Jitter: 0.5, Steps: 4}),
		ggcr.WithRetryPredicate(func(err error) bool { return ctx.Err() == nil && brokenUpload(err) })))
}

func brokenUpload(err error) bool {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.Request != nil && refusal.Request.Method == http.MethodPatch && passingStatus(refusal.StatusCode)
	}
	failure, ok := errors.AsType[*url.Error](err)
	return ok && strings.EqualFold(failure.Op, http.MethodPatch)
}

// upload presents a blob to the library.
type upload struct {
	blob spec.Descriptor
	open Opener
}

func (u upload) Digest() (v1.Hash, error)            { return v1.NewHash(u.blob.Digest.String()) }
func (u upload) Compressed() (io.ReadCloser, error)  { return u.open() }
func (u upload) Size() (int64, error)                { return u.blob.Size, nil }
func (u upload) MediaType() (types.MediaType, error) { return types.MediaType(u.blob.MediaType), nil }

func (r *remote) PutBlob(ctx context.Context, blob spec.Descriptor, open Opener) error {
	var sourceErr error
	layer, err := partial.CompressedToLayer(upload{blob, func() (content io.ReadCloser, err error) {
		content, sourceErr = open()
		return content, sourceErr
	}})
	if err != nil {
		return err
	}
	err = r.write(ctx, func(options ...ggcr.Option) error { return ggcr.WriteLayer(r.name, layer, options...) })
	if sourceErr != nil {
		return sourceErr // no fault of this registry
	}
	return err
}

// rawManifest presents a manifest to the library.
type rawManifest struct{ document Document }

func (m rawManifest) RawManifest() ([]byte, error) { return m.document.Body, nil }
func (m rawManifest) MediaType() (types.MediaType, error) {
	return types.MediaType(m.document.MediaType), nil
}

// rejectionTries is how often a registry must reject a manifest before we believe it.
const rejectionTries = 3

// PutManifest repeats a write whose refusal may pass. Callers answer [ErrRejected] with another format,
// and so with another digest, which must not happen by chance.
func (r *remote) PutManifest(ctx context.Context, m Document, tag string) error {
	for try := 1; ; try++ {
		err := r.putManifest(ctx, m, tag)
		mayPass := errors.Is(err, errContentMissing) && try < maxTries || errors.Is(err, ErrRejected) && try < rejectionTries
		if !mayPass {
			return err
		}
		if err := sleep(ctx, backoff(try)); err != nil {
			return err
		}
	}
}

func (r *remote) putManifest(ctx context.Context, m Document, tag string) error {
	var target name.Reference = r.name.Digest(m.Digest.String())
	if tag != "" {
		target = r.name.Tag(tag)
	}
	if referred := subject(m.Body); referred != "" {
		return r.putReferrer(ctx, referred, m)
	}
	return r.write(ctx, func(options ...ggcr.Option) error { return ggcr.Put(target, rawManifest{m}, options...) })
}
