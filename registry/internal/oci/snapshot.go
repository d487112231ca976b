package oci

import (
	"context"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"
	spec "github.com/opencontainers/image-spec/specs-go/v1"
)

// Snapshot reads each list and manifest of a repository once. It does not see what is written later.
func Snapshot(of Repository) Repository { return &snapshot{Repository: of} }

type snapshot struct {
	Repository
	tags                 lazy[[]string]
	manifests, referrers sync.Map
}

func lazyAt[T any](all *sync.Map, key string) *lazy[T] {
	entry, _ := all.LoadOrStore(key, &lazy[T]{})
	return entry.(*lazy[T])
}

func (s *snapshot) Tags(ctx context.Context) ([]string, error) {
	tags, err := s.tags.get(ctx, s.Repository.Tags)
	return slices.Clone(tags), err
}

func (s *snapshot) Manifest(ctx context.Context, tagOrDigest string) ([]byte, error) {
	return lazyAt[[]byte](&s.manifests, tagOrDigest).get(ctx, func(ctx context.Context) ([]byte, error) {
		return s.Repository.Manifest(ctx, tagOrDigest)
	})
}

func (s *snapshot) Referrers(ctx context.Context, d digest.Digest) ([]spec.Descriptor, error) {
	entry := lazyAt[[]spec.Descriptor](&s.referrers, d.String())
	referrers, err := entry.get(ctx, func(ctx context.Context) ([]spec.Descriptor, error) { return s.Repository.Referrers(ctx, d) })
	return slices.Clone(referrers), err
}
